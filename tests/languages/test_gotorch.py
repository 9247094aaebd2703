"""GoTorch's signatures compile unchanged, and each call gives what PyTorch gives."""

import re

import pytest
import torch

from languages.toolchains import HERE, MAIN

SIGNATURES = [
    re.fullmatch(r"func (?:\((\w+ (\S+))\) )?(\w+)\((.*?)\)(?: (.+))?", line).groups("")
    for line in (HERE / "gotorch_signatures.txt").read_text().splitlines()
]
OPERANDS = {
    "x": torch.tensor([[1.5, -5, 3, 0], [4, 2, -6.25, 2], [0.5, 9, 7, -1]]),
    "y": torch.tensor([[1.5, 4, -3, 1], [4.25, 0, 8, 2], [3, 9, -2, -1]]),
    "row": torch.tensor([[1.0, 2, 3, 4]]),
    "odd": torch.tensor([torch.inf, -torch.inf, torch.nan, 1]),
    "z": torch.tensor([1 + 2j, 3]).conj(),
    "index": torch.tensor([2, 0]),
    "flags": torch.tensor([[True, False], [True, True]]),
    "zero": torch.tensor([0.0]),
}
# Go's arguments, the first being a method's receiver, and the same call in PyTorch.
CALLS = {
    "Add": ("x, y, 2.5", "torch.add(x, y, alpha=2.5)"),
    "Add_": ("x, y, 2.5", "x.add_(y, alpha=2.5)"),
    "Sub": ("x, y, 3", "torch.sub(x, y, alpha=3)"),
    "Sub_": ("x, y, 3", "x.sub_(y, alpha=3)"),
    "Pow": ("x, 3", "x.pow(3.0)"),
    "MM": ("x, y.Transpose(0, 1)", "x @ y.T"),
    "AllClose": ("x, x.AddScalar(0.25), 0, 0.3", "torch.allclose(x, x + 0.25, 0, 0.3)"),
    "IsClose": ("x, y, 0.1, 0", "torch.isclose(x, y, rtol=0.1, atol=0)"),
    "IsIn": ("x, row", "torch.isin(x, row)"),
    "IsNonzero": ("zero", "torch.is_nonzero(zero)"),
    "IsComplex": ("z", "z.is_complex()"),
    "IsConj": ("z", "z.is_conj()"),
    "IsFloatingPoint": ("z", "z.is_floating_point()"),
    "IsReal": ("z", "z.isreal()"),
    "Clamp": ("x, zero, row", "x.clamp(zero, row)"),
    "Clamp_": ("x, zero, row", "x.clamp_(zero, row)"),
    "Cat": ("[]*Tensor{x, y}, 1", "torch.cat([x, y], 1)"),
    "Concat": ("[]*Tensor{x, y}, 1", "torch.concat([x, y], 1)"),
    "Concatenate": ("[]*Tensor{x, y}, 1", "torch.concatenate([x, y], 1)"),
    "Stack": ("[]*Tensor{x, y}, 2", "torch.stack([x, y], 2)"),
    "Flatten": ("x.View(3, 2, 2), 0, 1", "x.view(3, 2, 2).flatten(0, 1)"),
    "Permute": ("x.View(3, 2, 2), 2, 0, 1", "x.view(3, 2, 2).permute(2, 0, 1)"),
    "Reshape": ("x, 2, -1", "x.reshape(2, -1)"),
    "ReshapeAs": ("row, flags", "row.reshape_as(flags)"),
    "View": ("x, 2, -1", "x.view(2, -1)"),
    "ViewAs": ("row, flags", "row.view_as(flags)"),
    "Expand": ("row, 2, -1", "row.expand(2, -1)"),
    "ExpandAs": ("row, x", "row.expand_as(x)"),
    "Squeeze": ("row.View(1, 4, 1)", "row.view(1, 4, 1).squeeze()"),
    "Unsqueeze": ("x, -1", "x.unsqueeze(-1)"),
    "Transpose": ("x, 0, 1", "x.transpose(0, 1)"),
    "Slice": ("x, 1, 1, 4, 2", "x[:, 1:4:2]"),
    "Index": ("x, index", "x[index]"),
    "IndexSelect": ("x, 1, index", "x.index_select(1, index)"),
    "LogSoftmax": ("x, 0", "x.log_softmax(0)"),
    "Sort": ("x, 0, true", "x.sort(0, descending=True)"),
    "TopK": ("x, 2, 0, false, true", "x.topk(2, 0, largest=False, sorted=True)"),
    "AllByDim": ("flags, 1, true", "flags.all(1, keepdim=True)"),
    "AnyByDim": ("flags.LogicalNot(), 1, true", "(~flags).any(1, keepdim=True)"),
    "StdMean": ("x", "torch.std_mean(x)"),
    "VarMean": ("x", "torch.var_mean(x)"),
    "StdByDim": ("x, 1, false, true", "x.std(1, unbiased=False, keepdim=True)"),
    "VarByDim": ("x, 0, true, false", "x.var(0, unbiased=True, keepdim=False)"),
    "StdMeanByDim": ("x, 0, true, false", "torch.std_mean(x, 0, unbiased=True, keepdim=False)"),
    "VarMeanByDim": ("x, 1, false, true", "torch.var_mean(x, 1, unbiased=False, keepdim=True)"),
    "CastTo": ("x, Short", "x.to(torch.int16)"),
    "CopyTo": ('x, NewDevice("cpu")', "x.to('cpu')"),
    "To": ('x, NewDevice("cpu"), Half', "x.to('cpu', torch.float16)"),
    "Shape": ("x", "list(x.shape)"),
    "ToSlice": ("x.Transpose(0, 1)", "x.T.flatten().tolist()"),
    "ToBytes": ("x.Transpose(0, 1)", "list(x.T.numpy().tobytes())"),
    "ToBytesUnsafe": ("x", "list(x.numpy().tobytes())"),
    "Item": ("x.Sum()", "x.sum().item()"),
    "String": ("x", "str(x)"),
    "Dtype": ("z", "z.dtype"),
    "NewTensor": ("[][]int32{{1, 2}, {3, 4}}", "torch.tensor([[1, 2], [3, 4]]).int()"),
    "Arange": ("1, 4, 1, options", "torch.arange(1.0, 4, 1)"),
    "Range": ("1, 4, 1, options", "torch.range(1, 4, 1)"),
    "Linspace": ("1, 4, 5, options", "torch.linspace(1, 4, 5)"),
    "Logspace": ("1, 4, 5, 2, options.Dtype(Double)", "torch.logspace(1, 4, 5, 2, dtype=float)"),
    "Eye": ("2, 3, options", "torch.eye(2, 3)"),
    "Empty": ("[]int64{0, 3}, options.Dtype(Bool)", "torch.empty(0, 3, dtype=bool)"),
    "EmptyLike": ("index.Slice(0, 0, 0, 1)", "torch.empty_like(index[:0])"),
    "Full": ("[]int64{2, 3}, 7, options", "torch.full((2, 3), 7.0)"),
    "FullLike": ("index, 7", "torch.full_like(index, 7.0)"),
    "Zeros": ("[]int64{2, 3}, options.Dtype(Char)", "torch.zeros(2, 3, dtype=torch.int8)"),
    "Ones": ("[]int64{2}, options.RequiresGrad(true)", "torch.ones(2, requires_grad=True)"),
    "Rand": ("[]int64{2, 3}, options", "torch.rand(2, 3)"),
    "RandN": ("[]int64{2, 30}, options", "torch.randn(2, 30)"),
    "RandInt": ("[]int64{2, 3}, 5, 50, options", "torch.randint(5, 50, (2, 3))"),
    "RandLike": ("x", "torch.rand_like(x)"),
    "RandNLike": ("x", "torch.randn_like(x)"),
    "RandIntLike": ("x, 5, 50", "torch.randint_like(x, 5, 50)"),
}


def _add_calls(names, arguments, template):
    for name in names.split():
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.removesuffix("ByDim")).lower()
        CALLS[name] = (arguments, template.format(words=words, joined=name.lower()))


_add_calls("Abs Abs_ Square Square_ Sqrt Sqrt_ Sigmoid Tanh LogicalNot", "x", "x.{words}()")
_add_calls("All Any Argmax Argmin Max Min Mean Median Std Var Sum", "x", "x.{words}()")
_add_calls("Clone Detach Dim Numel", "x", "x.{words}()")
_add_calls("OnesLike ZerosLike", "index", "torch.{words}(index)")
_add_calls("IsFinite IsInf IsNaN IsNegInf IsPosInf", "odd", "odd.{joined}()")
_add_calls("Mul Mul_ Div Div_ Maximum Minimum Equal Eq NotEqual", "x, y", "x.{words}(y)")
_add_calls("Greater GreaterEqual Less LessEqual", "x, y", "x.{words}(y)")
_add_calls("LogicalAnd LogicalOr LogicalXor", "x, y", "x.{words}(y)")
_add_calls("ClampMax ClampMax_ ClampMin ClampMin_", "x, row", "x.{words}(row)")
_add_calls("ArgmaxByDim ArgminByDim MaxByDim MinByDim", "x, 1, true", "x.{words}(1, True)")
_add_calls("MeanByDim MedianByDim SumByDim", "x, 0, false", "x.{words}(0, False)")

PROGRAM = """
package main

import (
	"os"
	"reflect"
	. "rushlight"
	"unsafe"
)

DECLARATIONS

var (
	OPERANDS *Tensor
	options  = NewTensorOptions()
	results  = map[string]any{}
)

func record(name string, call func() any) {
	loaded, _ := LoadValue(os.Args[1])
	for i, operand := range []**Tensor{ADDRESSES} {
		*operand = loaded.ToTensorList()[i]
	}
	ManualSeed(3)
	results[name] = []any{call(), x}
}

func listed(results ...any) any {
	if pair, ok := results[0].(ValueIndexPair); ok {
		return []any{pair.Values, pair.Indices}
	}
	if len(results) == 1 {
		return results[0]
	}
	return results
}

func main() {
	CALLS
	if err := NewIValue(results).Save(os.Args[2]); err != nil {
		panic(err)
	}
}
"""


def _calls():
    """The name of each function and method in CALLS, with Go's code for the call."""
    for _, owner, name, _, _ in SIGNATURES:
        if name in CALLS and owner in ("", "*Tensor"):
            callee = f"({owner}).{name}" if owner else name
            yield callee, name, f"{callee}({CALLS[name][0]})"


def _declaration(receiver, owner, name, parameters, results):
    all_parameters = ", ".join(filter(None, [receiver, parameters]))
    return f"var _ func({all_parameters}) {results} = {f'({owner}).' * bool(owner)}{name}"


@pytest.mark.filterwarnings("ignore:torch.range")
def test_signatures_compile_and_give_pytorch_s_results(tmp_path):
    assert len(SIGNATURES) == 289
    parts = {
        "DECLARATIONS": "\n".join(_declaration(*signature) for signature in SIGNATURES),
        "OPERANDS": ", ".join(OPERANDS),
        "ADDRESSES": ", ".join(f"&{name}" for name in OPERANDS),
        "CALLS": "\n".join(
            f'record("{callee}", func() any {{ return listed({code}) }})'
            for callee, _, code in _calls()
        ),
    }
    (tmp_path / "main.go").write_text(re.sub("|".join(parts), lambda m: parts[m[0]], PROGRAM))
    torch.save(list(OPERANDS.values()), tmp_path / "operands.pt")
    MAIN.run_go([], tmp_path, "run", ".", "operands.pt", "results.pt")
    results = torch.load(tmp_path / "results.pt")
    for callee, name, _ in _calls():
        names = {name: operand.clone() for name, operand in OPERANDS.items()}
        names["z"] = OPERANDS["z"]  # A clone would lose its conjugate bit.
        torch.manual_seed(3)
        expected = eval(CALLS[name][1], {"torch": torch}, names)
        actual, x_afterwards = results[callee]
        if isinstance(expected, torch.Tensor | tuple):
            torch.testing.assert_close(actual, expected, equal_nan=True, msg=f"{callee}: {actual}")
            needs_grad = [getattr(each, "requires_grad", None) for each in (actual, expected)]
            assert needs_grad[0] == needs_grad[1], callee
        else:
            assert (callee, actual) == (callee, expected)
        torch.testing.assert_close(x_afterwards, names["x"], equal_nan=True, msg=callee)


def test_the_go_suite_calls_the_other_signatures():
    suite = "".join(path.read_text() for path in (HERE / "go").glob("*.go"))
    others = {
        name for _, owner, name, _, _ in SIGNATURES if name not in CALLS or owner not in "*Tensor"
    }
    assert not {name for name in others if not re.search(rf"\.{name}\b", suite)}
