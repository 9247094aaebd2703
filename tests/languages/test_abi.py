"""What rushlight.h promises of errors, ownership, callbacks and threads."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from codegen.registry.load import load_registry
from languages.abi import (
    NO_TENSORS,
    NULL,
    Failure,
    backward,
    check,
    elements,
    ffi,
    ints,
    lib,
    result_of,
    tensor,
    tensors,
)
from languages.toolchains import HERE, ROOT

ENTRY_POINTS = [e for op in load_registry([ROOT / "ops.yaml"]).public_ops for e in op.entry_points]


class Destructor:
    def __init__(self):
        self.calls = []
        self.token = ffi.new_handle(self)
        self.callback = ffi.callback("rush_destructor", self.calls.append)

    @property
    def arguments(self):
        return self.token, self.callback


def text(pointer):
    return ffi.string(pointer).decode()


def grad_of(leaf):
    return elements(result_of(lib.rush_tensor_get_grad, leaf))


def value(**info):
    return result_of(lib.rush_value_new, ffi.new("rush_value_info*", info))


def tensor_value(handle):
    return value(kind=lib.RUSH_VALUE_TENSOR, tensor=handle)


def int_value(number):
    return value(kind=lib.RUSH_VALUE_INT, scalar=lib.rush_scalar_int(number))


def contents(handle):
    return result_of(lib.rush_value_get_info, handle)


def call_by_name(name, *arguments):
    op = result_of(lib.rush_op_find, name.encode())
    return contents(result_of(lib.rush_op_call, NULL, op, list(arguments), len(arguments)))


def test_version():
    assert lib.rush_abi_version() == lib.RUSH_ABI_VERSION
    assert f'version = "{text(lib.rush_version())}"' in (ROOT / "pyproject.toml").read_text()


def test_an_error_has_a_kind_names_the_op_and_leaves_the_result_alone():
    x = tensor([1, 2, 3])
    result = ffi.new("rush_tensor**", x)
    with pytest.raises(Failure, match=r"^unsqueeze: .*5") as caught:
        check(lib.rush_unsqueeze(NULL, x, 5, result))
    assert caught.value.kind == lib.RUSH_INDEX_ERROR
    assert result[0] == x


@pytest.mark.parametrize("ops", [[], ENTRY_POINTS], ids=["nulls", "one at a time"])
def test_bad_arguments_are_errors(ops):
    done = subprocess.run(
        [sys.executable, "-m", "languages.bad_arguments", *(op.c_name for op in ops)],
        env=os.environ | {"PYTHONPATH": str(HERE.parent)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, f"{done.stdout.splitlines()[-1:]}\n{done.stderr}"


@pytest.mark.parametrize(
    ("byte_count", "dtype", "sizes"),
    [(12, 6, [4]), (16, 8, [4]), (16, 6, [-4]), (0, 6, [2**62, 4]), (4, 6, [1] * 65)],
)
def test_data_must_fit_its_description(byte_count, dtype, sizes):
    with pytest.raises(Failure):
        result_of(lib.rush_tensor_from_data, ffi.new("float[4]"), byte_count, dtype, ints(*sizes))


def test_copying_out_needs_the_exact_room():
    with pytest.raises(Failure):
        check(lib.rush_tensor_copy_to(tensor([1, 2]), lib.RUSH_FLOAT32, ffi.new("float[2]"), 4))


def test_the_context_carries_grad_mode():
    x = tensor([1], requires_grad=True)
    for no_grad in (True, False):
        y = result_of(lib.rush_exp, ffi.new("rush_context*", {"no_grad": no_grad}), x)
        assert result_of(lib.rush_tensor_get_info, y).requires_grad != no_grad


def test_every_entry_point_is_found_by_name():
    listed = {text(lib.rush_op_name(lib.rush_op_at(i))) for i in range(lib.rush_op_count())}
    for name in (entry_point.full_name for entry_point in ENTRY_POINTS):
        assert name in listed
        assert text(lib.rush_op_name(result_of(lib.rush_op_find, name.encode()))) == name
    assert lib.rush_op_at(lib.rush_op_count()) == lib.rush_op_at(-1) == NULL
    with pytest.raises(Failure, match="no_such_op"):
        result_of(lib.rush_op_find, b"no_such_op")


def test_call_by_name():
    x = tensor([1, 5, 4, 2], 2, 2)
    operand = tensor_value(x)
    assert elements(call_by_name("add.Tensor", operand, operand).tensor) == [2, 10, 8, 4]
    picked = call_by_name("max.dim", operand, int_value(1), NULL)
    assert (picked.kind, picked.size) == (lib.RUSH_VALUE_TUPLE, 2)
    assert [elements(contents(picked.items[i]).tensor) for i in (0, 1)] == [[5, 4], [1, 0]]
    call_by_name("add_.Tensor", operand, operand, int_value(2))
    assert elements(x) == [3, 15, 12, 6]


@pytest.mark.parametrize("count", [0, 2, 3], ids=["too few", "wrong type", "too many"])
def test_call_by_name_checks_its_arguments(count):
    with pytest.raises(Failure, match="unsqueeze"):
        call_by_name("unsqueeze", *[tensor_value(tensor([1]))] * count)


def test_the_observer_sees_outermost_ops_and_can_refuse_one():
    seen = []

    @ffi.callback("rush_error*(void*, rush_op*, rush_value*)")
    def before(_, op, arguments):
        seen.append((text(lib.rush_op_name(op)), contents(arguments).size))
        is_refused = seen[-1][0] == "log"
        return lib.rush_error_new(lib.RUSH_VALUE_ERROR, b"no", NULL, NULL) if is_refused else NULL

    @ffi.callback("rush_error*(void*, rush_op*, rush_value*, rush_value*)")
    def after(_, op, arguments, results):
        seen.append(elements(contents(contents(results).items[0]).tensor) if results else "failed")
        return NULL

    observer = ffi.new("rush_observer*", {"before": before, "after": after})
    context, x = ffi.new("rush_context*", {"observer": observer}), tensor([3], requires_grad=True)
    square = result_of(lib.rush_square, context, x)
    with pytest.raises(Failure, match="unsqueeze"):
        result_of(lib.rush_unsqueeze, context, x, 9)
    assert seen == [("square", 1), [9], ("unsqueeze", 2), "failed"]
    backward(square, context)
    assert [6] in seen[4:]
    with pytest.raises(Failure, match=r"no$"):
        result_of(lib.rush_log, context, x)


def test_a_hook_replaces_the_gradient_until_it_is_removed():
    @ffi.callback("rush_hook")
    def negate(_, context, grad, replacement):
        return lib.rush_neg(context, grad, replacement)

    x, destructor = tensor([1, 2], requires_grad=True), Destructor()
    hook = result_of(lib.rush_tensor_add_hook, x, negate, *destructor.arguments)
    backward(x)
    assert (grad_of(x), destructor.calls) == ([-1, -1], [])
    check(lib.rush_remove_hook(hook))
    backward(x)
    assert (grad_of(x), destructor.calls) == ([0, 0], [destructor.token])


def test_a_callback_s_own_error_comes_back():
    exception, destructor = Destructor(), Destructor()

    @ffi.callback("rush_hook")
    def refuse(*_):
        return lib.rush_error_new(lib.RUSH_IO_ERROR, b"disk full", *exception.arguments)

    x = tensor([1], requires_grad=True)
    result_of(lib.rush_tensor_add_hook, x, refuse, *destructor.arguments)
    with pytest.raises(Failure, match="disk full") as caught:
        backward(x)
    assert (caught.value.kind, caught.value.user_data) == (lib.RUSH_IO_ERROR, exception.token)
    assert exception.calls == [exception.token]
    lib.rush_tensor_release(x)
    assert destructor.calls == [destructor.token]


@ffi.callback("rush_custom_backward")
def times_saved(_, context, saved, output_grads, needs_input_grad, input_grads):
    assert [needs_input_grad[0], needs_input_grad[1]] == [True, False]
    return lib.rush_mul_tensor(context, output_grads.data[0], saved.data[0], input_grads)


def record(x, factor, destructor, **changes):
    product = result_of(lib.rush_mul_tensor, ffi.new("rush_context*", [True]), x, factor)
    name = ffi.new("char[]", b"Scale")
    fields = {
        "name": name,
        "inputs": tensors(x, NULL),
        "outputs": tensors(product),
        "saved": tensors(factor),
        "dirty": NO_TENSORS,
        "backward": times_saved,
        "user_data": destructor.token,
        "destroy": destructor.callback,
    }
    function = ffi.new("rush_custom_function*", fields | changes)
    recorded = result_of(lib.rush_record_function, NULL, function)
    lib.rush_tensor_release(product)
    return recorded


def test_a_custom_function_joins_the_graph_and_is_destroyed_with_it():
    x, destructor = tensor([1, 2], requires_grad=True), Destructor()
    y = record(x, tensor([3, 4]), destructor)
    node = result_of(lib.rush_tensor_get_grad_fn, y)
    assert "Scale" in text(lib.rush_node_name(node))
    lib.rush_node_release(node)
    backward(y)
    assert grad_of(x) == [3, 4]
    lib.rush_tensor_release(y)
    assert destructor.calls == [destructor.token]


def test_a_custom_function_notices_a_changed_saved_tensor():
    factor, destructor = tensor([3, 4]), Destructor()
    y = record(tensor([1, 2], requires_grad=True), factor, destructor)
    check(lib.rush_neg_inplace(NULL, factor))
    with pytest.raises(Failure, match=r"in.?place"):
        backward(y)
    lib.rush_tensor_release(y)


def test_a_custom_function_that_cannot_be_recorded_is_still_destroyed():
    destructor = Destructor()
    with pytest.raises(Failure):
        record(tensor([1], requires_grad=True), tensor([3]), destructor, saved=(NULL, 2))
    assert destructor.calls == [destructor.token]


def test_shared_memory_is_given_back_once_by_whichever_thread_is_last():
    data, destructor = ffi.new("float[]", [1, 2]), Destructor()
    description = lib.RUSH_FLOAT32, ints(2), (NULL, lib.RUSH_ABSENT)
    blob = result_of(lib.rush_tensor_from_blob, data, *description, *destructor.arguments)
    views = [result_of(lib.rush_unsqueeze, NULL, blob, 0) for _ in range(1000)]
    lib.rush_tensor_release(blob)
    check(lib.rush_neg_inplace(NULL, views[0]))
    assert (list(data), destructor.calls) == ([-1, -2], [])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lib.rush_tensor_release, views))
    assert destructor.calls == [destructor.token]


def test_a_graph_is_run_and_freed_by_other_threads_than_made_it():
    before = lib.rush_get_memory_stats().live_bytes
    leaves = [tensor([0.0] * 10_000, requires_grad=True) for _ in range(32)]
    outputs = [result_of(lib.rush_exp, NULL, leaf) for leaf in leaves]
    assert lib.rush_get_memory_stats().live_bytes > before
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(backward, outputs))
        list(pool.map(lib.rush_tensor_release, leaves + outputs))
    assert lib.rush_get_memory_stats().live_bytes <= before
