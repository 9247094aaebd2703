import rushlight as torch

x = torch.tensor([-1, 0.5, 2], dtype=torch.float64, requires_grad=True)
ramp = x.soft_ramp()
ramp.sum().backward()
print(ramp.tolist(), x.grad.tolist())
