"""The examples in examples/go and examples/node, run as their first lines say to."""

import json
import os
import runpy
import shutil
import string
import subprocess
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from sklearn.datasets import load_digits

from languages.exported import write_models
from languages.toolchains import MAIN, ROOT, numbers_in, run

EXAMPLES = ROOT / "examples"
TEXTS = ["A lamp", "", "Crème brûlée, naïve İ 灯台 🕯️!", "un\u200bseen\ttabs\u00a0", "x" * 101]
TEXTS += ["The constructor's rushlight flickered." * 99]


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(EXAMPLES / "go", folder / "go")
    in_module = {"cwd": folder / "go", "CGO_ENABLED": "1", "CC": "gcc"}
    run("go", "mod", "edit", "-replace", f"rushlight={MAIN.go_module}", **in_module)
    run("go", "build", "-o", folder, "./digits", "./language", "./embeddings", **in_module)
    return MAIN.node_project((EXAMPLES / "node").iterdir(), folder)


def test_digits_are_learned_alike_and_pytorch_reads_them_with_the_weights(programs):
    run(sys.executable, EXAMPLES / "browser/write_digits.py", data := programs / "digits.json")
    printed = run("./digits", "-epochs=2", "-checkpoint=go.pt", data, cwd=programs)
    assert printed == run(
        "node", "digits.js", data, "--epochs=2", "--checkpoint=js.pt", cwd=programs
    )
    _, correct, count = numbers_in(printed)
    assert correct > 0.95 * count
    weights = torch.load(programs / "go.pt")
    torch.testing.assert_close(torch.load(programs / "js.pt"), weights, rtol=0, atol=0)

    source = (EXAMPLES / "digits_cnn.py").read_text().replace("rushlight as torch", "torch")
    exec(source, in_pytorch := {"__name__": "digits"})
    model = in_pytorch["make_model"]().eval()
    model.load_state_dict(weights)
    pixels, labels = map(torch.tensor, load_digits(return_X_y=True))
    held_out = torch.randperm(len(labels), generator=torch.manual_seed(0))[-int(count) :]
    guesses = model(pixels[held_out].float().view(-1, 1, 8, 8) / 16).argmax(1)
    assert (guesses == labels[held_out]).sum() == correct


def test_a_text_is_learned_alike(programs):
    (programs / "text").write_text("The wick of a rush is dipped in fat. " * 30)
    printed = run("./language", "-steps=30", "text", cwd=programs)
    assert printed == run("node", "language.js", "text", "--steps=30", cwd=programs)
    assert numbers_in(printed)[0] < 1.5


def small_bert(folder):
    letters = [*string.ascii_lowercase, "灯", "lamp", "rush", "light"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *",.'"]
    pieces += (f"##{letter}" for letter in letters)
    transformers.BertTokenizer({piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 4}
    config = transformers.BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def embeddings(programs):
    """PyTorch's. EMBEDDING_MODEL=sentence-transformers/all-MiniLM-L6-v2 tests the real model."""
    name = os.environ.get("EMBEDDING_MODEL") or small_bert(programs / "bert")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["export", str(programs / "exported"), "--model", name])
        runpy.run_path(str(EXAMPLES / "export_minilm.py"), run_name="__main__")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name)
    inputs = (tokenizer(t, truncation=True, max_length=256, return_tensors="pt") for t in TEXTS)
    means = torch.cat([model(**each).last_hidden_state.mean(1) for each in inputs])
    return torch.nn.functional.normalize(means).detach()


def test_the_server_gives_pytorch_s_embeddings_under_concurrent_requests(programs, embeddings):
    command = [programs / "embeddings", "-port=0", programs / "exported"]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")

            def ask(body):
                with direct.open(address, json.dumps(body).encode(), timeout=120) as response:
                    return json.load(response)

            with ThreadPoolExecutor(12) as pool:
                answers = [answer for [answer] in pool.map(ask, [[text] for text in TEXTS * 10])]
            with pytest.raises(urllib.error.HTTPError, match="400"):
                ask({"not": "a list"})
            answers += ask(TEXTS)
        finally:
            server.terminate()
    torch.testing.assert_close(torch.tensor(answers), embeddings.repeat(11, 1))


@pytest.mark.parametrize("backend", ["addon", "wasm"])
def test_node_gives_pytorch_s_embeddings(programs, embeddings, backend):
    command = "node", "embeddings.js", "exported", *TEXTS
    printed = run(*command, cwd=programs, RUSHLIGHT_BACKEND=backend)
    torch.testing.assert_close(torch.tensor(json.loads(printed)), embeddings)


def test_c_runs_a_model(tmp_path):
    write_models(tmp_path)
    expected = torch.load(tmp_path / "expected.pt")
    paths = [tmp_path / name for name in ("tied.pt2", "inputs.pt", "outputs.pt")]
    torch.save({name: expected[name] for name in ("shift", "x")}, paths[1])
    MAIN.run_c(EXAMPLES / "c/run_model.c", tmp_path, *paths)
    torch.testing.assert_close(torch.load(paths[2])["scores"], expected["scores"])
