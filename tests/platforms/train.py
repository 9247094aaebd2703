"""The network of examples/c/train.c, for a Python that has no other package."""

import io

import rushlight as torch

torch.manual_seed(0)
points = torch.randn(512, 2)
labels = (points.prod(1) > 0).long()
shapes = (32, 2), (1, 32), (2, 32), (1, 2)
w1, b1, w2, b2 = parameters = [torch.randn(shape, requires_grad=True) for shape in shapes]
optimiser = torch.optim.SGD(parameters, lr=0.2)
for step in range(301):
    loss = torch.nn.functional.cross_entropy((points @ w1.T + b1).tanh() @ w2.T + b2, labels)
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    if step % 100 == 0:
        print(f"step {step}: loss {loss.item():.6f}")

# These need the package's lazily loaded modules, and its LAPACK.
torch.save(2 * torch.eye(64), file := io.BytesIO())
assert abs(torch.linalg.det(torch.load(io.BytesIO(file.getvalue()))).item() / 2**64 - 1) < 1e-5
