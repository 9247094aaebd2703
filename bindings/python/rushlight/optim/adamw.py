"""AdamW, which in Python is a kind of Adam."""

from rushlight.optim.generated import Adam
from rushlight.optim.optimizer import Parameters


class AdamW(Adam):
    """Adam with the weight decay applied to the parameters, not added to the gradients."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        settings = lr, betas, eps, weight_decay, amsgrad
        super().__init__(params, *settings, maximize=maximize, decoupled_weight_decay=True)
