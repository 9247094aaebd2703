"""Small models for each language to load, and what PyTorch gets from them."""

import functools
import io

import torch

import rushlight
from mirror import to_torch


class Tied(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = torch.nn.Linear(4, 4), torch.nn.Linear(4, 4)
        self.second.weight = self.first.weight
        self.norm, self.dropout = torch.nn.BatchNorm1d(4), torch.nn.Dropout()

    def forward(self, x, *, shift):
        hidden = self.dropout(self.norm(self.first(x).tanh()))
        return {"scores": self.second(hidden) + shift, "parts": (hidden, hidden.sum())}


@functools.cache
def _files():
    torch.manual_seed(0)
    model, x, shift = Tied(), torch.randn(5, 4), torch.randn(4)
    sizes = {"x": {0: torch.export.Dim("batch")}, "shift": None}
    program = torch.export.export(model, (x[:3],), {"shift": shift}, dynamic_shapes=sizes)
    files = {name: io.BytesIO() for name in ("tied.pt2", "traced.pt2", "expected.pt")}
    torch.export.save(program, files["tied.pt2"])
    expected = {"x": x, "shift": shift, "scores": model.eval()(x, shift=shift)["scores"].detach()}
    optimizer = torch.optim.Adam(model.parameters(), 0.1)
    for _ in range(3):
        optimizer.zero_grad()
        model(x, shift=shift)["scores"].square().sum().backward()
        optimizer.step()
    expected["tuned"] = model(x, shift=shift)["scores"].detach()
    own = rushlight.nn.Sequential(rushlight.nn.Linear(4, 2), rushlight.nn.GELU())
    rushlight.jit.trace(own, rushlight.zeros(5, 4)).save(files["traced.pt2"])
    expected["traced"] = to_torch(own(rushlight.tensor(x.tolist())).detach())
    torch.save(expected, files["expected.pt"])
    return {name: file.getvalue() for name, file in files.items()}


def write_models(folder):
    for name, contents in _files().items():
        (folder / name).write_bytes(contents)


def assert_was_tuned(folder):
    """A program has taken the three steps, in evaluation mode, and saved the model again."""
    expected = torch.load(folder / "expected.pt")
    model = torch.export.load(folder / "tuned.pt2").module()
    found = model(expected["x"], shift=expected["shift"])["scores"]
    torch.testing.assert_close(found, expected["tuned"], rtol=1e-4, atol=1e-5)
