"""Recurrent layers, and their single steps."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from rushlight._C import Tensor, ops
from rushlight.nn import init
from rushlight.nn.modules._formatting import format_non_defaults
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.utils import create_parameter

if TYPE_CHECKING:
    from rushlight._hints import DeviceLike, Dtype

_GATE_COUNTS = {"RNN_TANH": 1, "RNN_RELU": 1, "GRU": 3, "LSTM": 4}


def _reset_uniform(module: Module) -> None:
    bound = module.hidden_size**-0.5 if module.hidden_size else 0
    for parameter in module.parameters():
        init.uniform_(parameter, -bound, bound)


def _check_nonlinearity(name: str) -> str:
    if name not in ("tanh", "relu"):
        raise ValueError(f"nonlinearity must be 'tanh' or 'relu', not {name!r}")
    return name


class RNNBase(Module):
    """The weights of layers that run over `[steps, batch, features]`.

    `mode` is "RNN_TANH", "RNN_RELU", "GRU" or "LSTM".
    """

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        if mode not in _GATE_COUNTS:
            raise ValueError(f"mode must be one of {list(_GATE_COUNTS)}, not {mode!r}")
        if min(input_size, hidden_size, num_layers) <= 0:
            raise ValueError("input_size, hidden_size and num_layers must be positive")
        if not 0 <= dropout <= 1:
            raise ValueError(f"dropout must be from 0 to 1, but is {dropout}")
        if not 0 <= proj_size < (hidden_size if mode == "LSTM" else 1):
            raise ValueError("only an LSTM has a proj_size, which must be below its hidden_size")
        self.mode, self.input_size, self.hidden_size = mode, input_size, hidden_size
        self.bias, self.batch_first, self.dropout = bias, batch_first, float(dropout)
        self.num_layers, self.bidirectional, self.proj_size = num_layers, bidirectional, proj_size
        suffixes = ["", "_reverse"] if bidirectional else [""]
        gate_size, output_size = _GATE_COUNTS[mode] * hidden_size, proj_size or hidden_size
        self._all_weights: list[list[str]] = []
        for layer in range(num_layers):
            shapes = {
                "weight_ih": [gate_size, output_size * len(suffixes) if layer else input_size],
                "weight_hh": [gate_size, output_size],
            }
            shapes |= {"bias_ih": [gate_size], "bias_hh": [gate_size]} if bias else {}
            shapes |= {"weight_hr": [proj_size, hidden_size]} if proj_size else {}
            for suffix in suffixes:
                self._all_weights.append(names := [f"{kind}_l{layer}{suffix}" for kind in shapes])
                for name, shape in zip(names, shapes.values(), strict=True):
                    setattr(self, name, create_parameter(*shape, device=device, dtype=dtype))
        self._flat_weights_names = [name for names in self._all_weights for name in names]
        self._init_flat_weights()
        self.reset_parameters()

    def _init_flat_weights(self) -> None:
        self._flat_weights = [getattr(self, name, None) for name in self._flat_weights_names]
        # Libraries edit `_flat_weights`, so a second list detects a change of the attributes.
        self._flat_weight_refs = list(self._flat_weights)

    def _update_flat_weights(self) -> None:
        weights = (getattr(self, name, None) for name in self._flat_weights_names)
        if not all(map(operator.is_, weights, self._flat_weight_refs)):
            self._init_flat_weights()

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name in vars(self).get("_flat_weights_names", ()):
            self._update_flat_weights()

    @property
    def all_weights(self) -> list[list[Tensor]]:
        """The weights of each layer and direction."""
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    def flatten_parameters(self) -> None:
        """Has nothing to do: the kernels need no contiguous block of weights."""

    def reset_parameters(self) -> None:
        _reset_uniform(self)

    def extra_repr(self) -> str:
        options = format_non_defaults(
            self,
            proj_size=0,
            num_layers=1,
            bias=True,
            batch_first=False,
            dropout=0,
            bidirectional=False,
        )
        return f"{self.input_size}, {self.hidden_size}{options}"


def _run_layers(
    rnn: RNNBase, op: Callable[..., Any], input: Tensor, states: Sequence[Tensor] | None
) -> Sequence[Tensor]:
    """Returns every output, and then each final state."""
    if input.ndim not in (2, 3):
        raise ValueError(f"{type(rnn).__name__} takes 2 or 3 dimensions, not {input.ndim}")
    batch_dim, is_lstm = 0 if rnn.batch_first else 1, rnn.mode == "LSTM"
    if input.ndim == 2:
        states = states and [state.unsqueeze(1) for state in states]
        output, *last = _run_layers(rnn, op, input.unsqueeze(batch_dim), states)
        return output.squeeze(batch_dim), *(state.squeeze(1) for state in last)
    if states is None:
        layers = rnn.num_layers * (2 if rnn.bidirectional else 1)
        sizes = [rnn.proj_size or rnn.hidden_size, *[rnn.hidden_size] * is_lstm]
        states = [input.new_zeros((layers, input.shape[batch_dim], size)) for size in sizes]
    rnn._update_flat_weights()
    settings = rnn.bias, rnn.num_layers, rnn.dropout, rnn.training, rnn.bidirectional
    results: Sequence[Tensor] = op(
        input, states if is_lstm else states[0], rnn._flat_weights, *settings, rnn.batch_first
    )
    return results


class RNN(RNNBase):
    """Elman recurrent layers. Returns every output, and the last state."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        mode = f"RNN_{_check_nonlinearity(nonlinearity).upper()}"
        super().__init__(mode, input_size, hidden_size, num_layers, *args, **kwargs)
        self.nonlinearity = nonlinearity

    def forward(self, input: Tensor, hx: Tensor | None = None) -> tuple[Tensor, Tensor]:
        op = ops.rnn_tanh if self.mode == "RNN_TANH" else ops.rnn_relu
        output, hidden = _run_layers(self, op, input, None if hx is None else [hx])
        return output, hidden


class GRU(RNNBase):
    """Layers of gated recurrent units. It takes the arguments of `RNNBase` after `mode`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("GRU", *args, **kwargs)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> tuple[Tensor, Tensor]:
        output, hidden = _run_layers(self, ops.gru, input, None if hx is None else [hx])
        return output, hidden


class LSTM(RNNBase):
    """As `GRU`, with long short-term memory. The state is a pair, hidden and cell."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", *args, **kwargs)

    def forward(self, input: Tensor, hx: Any = None) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        output, hidden, cell = _run_layers(self, ops.lstm, input, hx)
        return output, (hidden, cell)


class RNNCellBase(Module):
    """The weights of one step of one layer with `num_chunks` gates, on `[batch, features]`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias
        gate_size = num_chunks * hidden_size
        for name, size in (("weight_ih", input_size), ("weight_hh", hidden_size)):
            setattr(self, name, create_parameter(gate_size, size, device=device, dtype=dtype))
        for name in ("bias_ih", "bias_hh"):
            parameter = create_parameter(gate_size, enabled=bias, device=device, dtype=dtype)
            self.register_parameter(name, parameter)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _reset_uniform(self)

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}{format_non_defaults(self, bias=True)}"


def _get_weights(cell: RNNCellBase) -> tuple[Tensor, Tensor, Tensor | None, Tensor | None]:
    return cell.weight_ih, cell.weight_hh, cell.bias_ih, cell.bias_hh


def _create_zero_state(cell: RNNCellBase, input: Tensor) -> Tensor:
    return input.new_zeros((*input.shape[:-1], cell.hidden_size))


def _run_cell(
    cell: RNNCellBase, op: Callable[..., Tensor], input: Tensor, hx: Tensor | None
) -> Tensor:
    hx = _create_zero_state(cell, input) if hx is None else hx
    if input.ndim == 1:
        return op(input[None], hx[None], *_get_weights(cell))[0]
    return op(input, hx, *_get_weights(cell))


class RNNCell(RNNCellBase):
    """One step of `RNN`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = _check_nonlinearity(nonlinearity)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        op = ops.rnn_tanh_cell if self.nonlinearity == "tanh" else ops.rnn_relu_cell
        return _run_cell(self, op, input, hx)

    def extra_repr(self) -> str:
        return super().extra_repr() + format_non_defaults(self, nonlinearity="tanh")


class GRUCell(RNNCellBase):
    """One step of `GRU`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 3, device, dtype)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return _run_cell(self, ops.gru_cell, input, hx)


class LSTMCell(RNNCellBase):
    """One step of `LSTM`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: DeviceLike | None = None,
        dtype: Dtype | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 4, device, dtype)

    def forward(self, input: Tensor, hx: Any = None) -> tuple[Tensor, Tensor]:
        hidden, cell = [_create_zero_state(self, input)] * 2 if hx is None else hx
        if input.ndim == 1:
            state = [hidden[None], cell[None]]
            hidden, cell = ops.lstm_cell(input[None], state, *_get_weights(self))
            return hidden[0], cell[0]
        hidden, cell = ops.lstm_cell(input, [hidden, cell], *_get_weights(self))
        return hidden, cell
