import sys
from pathlib import Path

import rushlight as torch

x, weight = torch.rand(4, 4), torch.rand(4, 4, requires_grad=True)
optimiser = torch.optim.Adam([weight])


def small_op():
    x + x


def training_step():
    optimiser.zero_grad()
    (x @ weight).tanh().sum().backward()
    optimiser.step()


step = {"ops": small_op, "training": training_step}[sys.argv[1]]
for _ in range(int(sys.argv[3])):
    for _ in range(int(sys.argv[2])):
        step()
    print(Path("/proc/self/statm").read_text().split()[1])
