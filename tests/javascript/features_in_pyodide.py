"""Runs inside Pyodide: the parts of the package that call back into Python, or use files."""

import copy
import io
import pickle

import rushlight as torch


def raises(kind, work):
    try:
        work()
    except kind:
        return True
    return False


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x**3

    @staticmethod
    def backward(ctx, grad):
        return grad * 3 * ctx.saved_tensors[0] ** 2


x = torch.tensor([1.0, 2.0], requires_grad=True)
x.register_hook(lambda grad: -grad)
Cube.apply(x).sum().backward()
assert x.grad.tolist() == [-3, -12]
x.register_hook(lambda grad: 1 // 0)
assert raises(ZeroDivisionError, x.sum().backward)

chain = start = torch.ones(1, requires_grad=True)
for _ in range(50_000):
    chain = chain + 1
chain.backward()
assert start.grad.item() == 1

table = torch.arange(6).view(2, 3)
table[0, 1:] = 2**40
assert [row.tolist() for row in table[:, [0, -1]]] == [[0, 2**40], [3, 5]]
assert (hash(table), len(table), int(table[0, 1])) == (hash(table), 2, 2**40)
assert raises(IndexError, lambda: table[2**32])

torch.save(table, "/tmp/table.pt")
torch.save(table, buffer := io.BytesIO())
buffer.seek(0)
for twin in (
    *(torch.load("/tmp/table.pt"), torch.load("/tmp/table.pt", mmap=True), torch.load(buffer)),
    *(pickle.loads(pickle.dumps(table)), copy.deepcopy(table), torch.from_dlpack(table)),
):
    assert torch.equal(twin, table)
assert raises(FileNotFoundError, lambda: torch.load("/tmp/none.pt"))

for size in (2**30 + 4, 2**29 - 1, 2**45):
    assert raises(RuntimeError, lambda size=size: [torch.empty(size) for _ in range(3)])
assert torch.ones(1000, 1000).sum().item() == 10**6
