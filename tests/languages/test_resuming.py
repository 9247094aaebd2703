"""A run that is saved in one language goes on in any other, and in PyTorch."""

import pytest
import torch

import rushlight
from languages.toolchains import HERE, MAIN, run

# The other languages learn these from the checkpoint.
OPTIMIZERS = {
    "SGD": {"lr": 0.1, "momentum": 0.9, "dampening": 0.2, "weight_decay": 0.01},
    "Adam": {"lr": 0.01, "betas": (0.8, 0.9), "amsgrad": True, "weight_decay": 0.1},
    "AdamW": {"lr": 0.01, "maximize": True},
    "RMSprop": {"momentum": 0.5, "centered": True, "eps": 1e-3},
    "Adagrad": {"lr_decay": 0.1, "initial_accumulator_value": 0.5},
}


def resume(library, folder, steps):
    nn = library.nn
    for kind, settings in OPTIMIZERS.items():
        library.manual_seed(0)
        model, path = nn.Module(), folder / f"{kind}.pt"
        layers = nn.Conv2d(1, 4, 3), nn.Tanh(), nn.BatchNorm2d(4), nn.Flatten(), nn.Dropout()
        model.features, model.head = nn.Sequential(*layers), nn.Linear(36, 3)
        model.scale = nn.Parameter(library.ones(3))
        parameters = list(model.parameters())
        groups = [{"params": parameters[:3]}, {"params": parameters[3:], "lr": 0.02}]
        optimizer = getattr(library.optim, kind)(groups, **settings)
        if path.exists():
            saved = library.load(path)
            model.load_state_dict(saved["model"])
            optimizer.load_state_dict(saved["optimizer"])
            library.set_rng_state(saved["rng"])
        for _ in range(steps):
            scores = model.head(model.features(library.randn(8, 1, 5, 5))) * model.scale
            optimizer.zero_grad()
            nn.functional.cross_entropy(scores, library.randint(3, (8,))).backward()
            nn.utils.clip_grad_norm_(parameters, 2)
            optimizer.step()
        state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        library.save(state | {"rng": library.get_rng_state()}, path)


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    """The models and the optimisers' state, once each language in turn has taken its steps."""
    programs = tmp_path_factory.mktemp("programs")
    MAIN.run_go([HERE / "runners/resume.go"], programs, "build", "-o", "go")
    MAIN.node_project([HERE / "runners/resume.js"], programs)

    def turns(*pairs):
        folder = tmp_path_factory.mktemp("run")
        for language, steps in pairs:
            if isinstance(language, str):
                command = (
                    [programs / "go"] if language == "go" else ["node", programs / "resume.js"]
                )
                run(*command, str(steps), *OPTIMIZERS, cwd=folder, RUSHLIGHT_BACKEND=language)
            elif callable(language):
                language(folder)
            else:
                resume(language, folder, steps)
        saved = {kind: torch.load(folder / f"{kind}.pt") for kind in OPTIMIZERS}
        return {kind: [dict(s["model"]), s["optimizer"]["state"]] for kind, s in saved.items()}

    return turns


@pytest.mark.parametrize("order", [("go", "addon"), ("addon", "go")])
def test_resuming_continues_the_run_exactly(after, order):
    in_turns = after((rushlight, 0), *((each, 2) for each in (*order, rushlight, *order)))
    torch.testing.assert_close(in_turns, after((rushlight, 10)), rtol=0, atol=0)


@pytest.mark.parametrize("language", ["go", "addon", "wasm"])
def test_a_run_passes_to_and_from_pytorch(after, language):
    in_turns = after((torch, 2), (language, 2), (torch, 2))
    torch.testing.assert_close(in_turns, after((torch, 6)), rtol=1e-4, atol=2e-5)


def rewrite_as_old_checkpoints(directory):
    """Gives AdamW the state of Adam, and the batch norms the formats of old PyTorch versions."""
    key = "features.2.num_batches_tracked"
    adam, sgd = torch.load(directory / "Adam.pt"), torch.load(directory / "SGD.pt")
    adam["model"] = {name: value for name, value in adam["model"].items() if name != key}
    sgd["model"][key] = sgd["model"][key][None]
    torch.save(adam, directory / "AdamW.pt")
    torch.save(sgd, directory / "SGD.pt")


@pytest.mark.parametrize("language", [rushlight, "go", "addon"], ids=["python", "go", "addon"])
def test_old_checkpoints_resume_as_in_pytorch(after, language):
    start = (torch, 2), (rewrite_as_old_checkpoints, 0)
    expected = after(*start, (torch, 2))
    torch.testing.assert_close(after(*start, (language, 2)), expected, rtol=1e-4, atol=2e-5)
