"""The private members of Module that libraries read, write and override."""

import copy
import gc
import importlib
import inspect
import io
import pickle
import weakref
from collections import OrderedDict, UserDict

import pytest

import rushlight
from nn.both import agrees_with_pytorch, small_network


def import_submodule(torch, path):
    return importlib.import_module(f"{torch.__name__}.{path}")


def get_error_name(function, *args, **kwargs):
    with pytest.raises(Exception) as raised:
        function(*args, **kwargs)
    return raised.type.__name__


@pytest.mark.parametrize(
    "statement",
    [
        "m._modules['2'] = nn.Sigmoid()",
        "m._modules = OrderedDict(list(m._modules.items())[:2])",
        "m._modules['extra'] = nn.Tanh()",
        "del m._modules['2']",
        "m[1]._parameters['bias'] = torch.ones(20)",
        "m[1]._parameters['bias'] = None",
        "m[1]._parameters = UserDict(weight=m[1].weight * 2, bias=None)",
        "del m[1]._parameters['bias']; m[1].bias = torch.ones(20)",
        "m[1]._buffers['bias'] = m[1]._parameters.pop('bias').detach() + 1",
        "m[1].__dict__['bias'] = torch.ones(20)",
        "m[1].register_buffer('b', torch.ones(1)); m[1]._non_persistent_buffers_set.add('b')",
        "m[1]._non_persistent_buffers_set.add('bias')",
        "m[1]._forward_hooks[-1] = lambda module, args, output: output * 2",
        "m[1]._forward_pre_hooks = OrderedDict({-1: lambda module, args: args[0] * 2})",
        "m.register_forward_hook(lambda *_: torch.ones(1)); m._forward_hooks.clear()",
        "m.register_forward_hook(lambda *_: torch.ones(1)); m._forward_hooks = OrderedDict()",
        "m[1].forward = lambda x: x.new_ones(20)",
        "m[2]._call_impl = lambda x: x * 3",
        "m[2]._compiled_call_impl = lambda x: x * 3",
        "m[2].__class__ = nn.Sigmoid",
        "m[2].__class__ = type('Doubled', (nn.Tanh,), {'_call_impl': lambda self, x: x * 2})",
        "m[2].__class__ = type('Doubled', (nn.Tanh,), {'__call__': lambda self, x: x * 2})",
        "m[2].__class__ = type('Static', (nn.Tanh,), {'forward': staticmethod(torch.relu)})",
        "m[1].__class__ = type('P', (nn.Linear,), {'bias': property(lambda _: torch.ones(20))})",
        "m[1].weight = nn.Parameter(torch.ones(20, 6))",
        "setattr(m, '1', nn.Linear(6, 20))",
        "m.set_submodule('2', nn.ReLU(), strict=True); m.set_submodule('extra', nn.Tanh())",
        "m[1] = copy.copy(m[1]); m[1].bias = None",
        "m.insert(-1, nn.ReLU()); m.pop(2)",
        "m[2] = nn.Sequential(nn.Tanh()) * 2; m[2] *= 2",
        "m._hooks = m._shown = m._register = m._own_state = m._slice = m._table_of = None",
    ],
)
@agrees_with_pytorch
def test_edit_takes_effect_in_forward_and_state(torch, statement):
    model = small_network(torch)
    names = {"OrderedDict": OrderedDict, "UserDict": UserDict, "copy": copy}
    exec(statement, names | {"torch": torch, "nn": torch.nn, "m": model})
    return model(torch.ones(1, 6)), model.state_dict(), repr(model)


@agrees_with_pytorch
def test_getattr_override_delegates_to_child(torch):
    class Wrapper(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = torch.nn.Linear(2, 3)

        def __getattr__(self, name):
            try:
                return super().__getattr__(name)
            except AttributeError:
                return getattr(self.inner, name)

    wrapper = Wrapper()
    with pytest.raises(AttributeError) as raised:
        _ = wrapper.absent
    is_listed = "inner" in dir(wrapper), "inner" in vars(wrapper)
    return wrapper.out_features, wrapper.bias, str(raised.value), is_listed


@agrees_with_pytorch
def test_getattribute_override_replaces_forward(torch):
    class Redirected(torch.nn.Tanh):
        def __getattribute__(self, name):
            return torch.relu if name == "forward" else super().__getattribute__(name)

    return Redirected()(torch.tensor([-1.0, 2.0]))


@agrees_with_pytorch
def test_multiple_inheritance_initializes_each_base(torch):
    class Named:
        def __init__(self, name):
            self.name = name

    class Cooperative(torch.nn.Module, Named):
        call_super_init = True

    class Table(torch.nn.Module, dict):
        __hash__ = object.__hash__

    class Both(torch.nn.Sequential, torch.nn.ModuleDict): ...

    table = Table()
    table["key"], table.layer = 1, torch.nn.Linear(1, 1)
    errors = get_error_name(torch.nn.Module, 1), get_error_name(torch.nn.Module, size=1)
    keys = list(Both(torch.nn.ReLU()).keys())
    return Cooperative("a").name, dict(table), table.state_dict(), errors, keys


@agrees_with_pytorch
def test_assignment_calls_overridden_register_methods(torch):
    calls = []

    class Logged(torch.nn.Module):
        def register_parameter(self, name, param):
            calls.append(name)
            super().register_parameter(name, param)

        def register_buffer(self, name, tensor):
            calls.append(name)
            super().register_buffer(name, tensor)

    model, buffer = Logged(), torch.nn.Buffer(torch.ones(1))
    model.weight, model.count = torch.nn.Parameter(torch.ones(1)), buffer
    is_same = model.count is buffer, isinstance(buffer, torch.nn.Buffer)
    model.count = torch.zeros(1)
    return calls, is_same, model.state_dict()


@agrees_with_pytorch
def test_patched_class_methods_apply_to_every_module(torch):
    cls, names = torch.nn.Module, []
    call, get_attribute = cls.__call__, cls.__getattr__
    model = small_network(torch)
    cls.__call__ = lambda self, *args: names.append(type(self).__name__) or call(self, *args)
    cls.__getattr__ = lambda self, name: names.append(name) or get_attribute(self, name)
    try:
        output = model(torch.ones(1, 6))
    finally:
        cls.__call__, cls.__getattr__ = call, get_attribute
    return names, output, model(torch.ones(1, 6))


@pytest.mark.parametrize("has_hook", [False, True])
@agrees_with_pytorch
def test_call_passes_any_arguments(torch, has_hook):
    model = torch.nn.Module()
    model.forward = lambda *args, **kwargs: (args, kwargs)
    if has_hook:
        model.register_forward_pre_hook(lambda _, a, k: k.update(added=1), with_kwargs=True)
    options = {"name": 1}
    calls = [model(*range(count)) for count in range(7)], model(1, **options), options
    return calls, model._call_impl(2, b=3), str(inspect.signature(model)).count("*")


def test_recursive_forward_raises_recursion_error():
    model = rushlight.nn.Module()
    vars(model)["forward"] = model
    with pytest.raises(RecursionError):
        model()


@agrees_with_pytorch
def test_hook_tables_use_handle_ids(torch):
    layer = torch.nn.Identity()
    handle = layer.register_forward_hook(lambda *_: None, with_kwargs=True, always_call=True)
    tables = [table for name, table in sorted(vars(layer).items()) if "_hooks" in name]
    registered = [handle.id in table for table in tables]
    handle.remove()
    return registered, list(map(len, tables)), type(handle) is torch.utils.hooks.RemovableHandle


@agrees_with_pytorch
def test_copied_handle_removes_only_copied_hook(torch):
    layer = torch.nn.Identity()
    layer.handle = layer.register_forward_hook(lambda _, args, output: output + 1)
    duplicate = copy.deepcopy(layer)
    duplicate.handle.remove()
    return layer(1), duplicate(1)


@agrees_with_pytorch
def test_hooks_can_change_tables_during_call(torch):
    layer, handles = torch.nn.Identity(), []

    def replace_self(module, args):
        handles.pop().remove()
        module.register_forward_hook(lambda _, args, output: output + 1)

    handles.append(layer.register_forward_pre_hook(replace_self))
    return layer(1), layer(1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@agrees_with_pytorch
def test_always_call_hook_error_does_not_replace_forward_error(torch):
    layer, outputs = torch.nn.Linear(2, 2), []
    layer.register_forward_hook(lambda *_: 1 / 0, always_call=True)
    layer.register_forward_hook(lambda _, args, output: outputs.append(output), always_call=True)
    return get_error_name(layer, torch.ones(3)), outputs


@pytest.mark.filterwarnings("ignore:Full backward hook")
@agrees_with_pytorch
def test_global_hooks_run_before_module_hooks(torch):
    module, events = import_submodule(torch, "nn.modules.module"), []

    def create_hook(label):
        return lambda layer, *_: events.append(f"{label} {type(layer).__name__}")

    kinds = "forward_pre", "forward", "full_backward_pre", "full_backward"
    kinds += "parameter_registration", "buffer_registration", "module_registration"
    handles = [getattr(module, f"register_module_{kind}_hook")(create_hook(kind)) for kind in kinds]
    try:
        model = torch.nn.Sequential(torch.nn.Linear(2, 2), torch.nn.Tanh())
        model.register_buffer("count", torch.ones(1))
        model[0].register_forward_hook(create_hook("own"))
        model(torch.ones(2, requires_grad=True)).sum().backward()
    finally:
        for handle in handles:
            handle.remove()
    model(torch.ones(2))
    return events


@agrees_with_pytorch
def test_backward_hooks_support_second_derivatives(torch):
    layer, grads = torch.nn.Tanh(), []
    layer.register_full_backward_hook(lambda _, inputs, outputs: grads.append((inputs, outputs)))
    x = torch.randn(3, requires_grad=True)
    (first,) = torch.autograd.grad(layer(x).sum(), x, create_graph=True)
    return torch.autograd.grad(first.sum(), x), grads


def test_module_with_hooks_is_freed_without_cycle_collection():
    model = small_network(rushlight)
    model.register_load_state_dict_pre_hook(lambda *_: None)
    handle = model.register_forward_hook(lambda *_: None)
    model.register_full_backward_pre_hook(lambda *_: None)
    gc.disable()
    try:
        model(rushlight.ones(1, 6)).sum().backward()
        model.load_state_dict(model.state_dict())
        reference = weakref.ref(model)
        del model
        assert reference() is None
    finally:
        gc.enable()
    handle.remove()


@pytest.mark.parametrize(
    "method", ["double()", "to(torch.float64)", "type(torch.float16)", "cpu()"]
)
@agrees_with_pytorch
def test_conversion_calls_child_apply_override(torch, method):
    class Table(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.grid = torch.ones(2)
            self.register_buffer("count", torch.tensor(1))

        def _apply(self, fn, *args, **kwargs):
            self.grid = fn(self.grid)
            return super()._apply(fn)

    model = eval(f"model.{method}", {"torch": torch, "model": torch.nn.Sequential(Table())})
    return model[0].grid, model[0].count


@pytest.mark.parametrize(
    "call",
    [
        "to(memory_format=torch.channels_last)",
        "to('cpu', torch.float64, True, memory_format=torch.channels_last)",
        "to(torch.ones(1, dtype=torch.float64))",
        "to(torch.float64, True)",
        "to(device='cpu', dtype=None, non_blocking=True)",
        "to(None)",
        "to()",
        "to(float)",
        "_apply(lambda t: t * 2)",
        "_apply(lambda t: t * 2, recurse=False)",
        "to_empty(device='cpu')._apply(lambda t: t.fill_(1))",
    ],
)
@agrees_with_pytorch
def test_conversion_keeps_parameter_and_gradient_objects(torch, call):
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 2), torch.nn.BatchNorm2d(4).eval())
    model(torch.rand(2, 3, 3, 3)).mean().backward()
    weight, grad = model[0].weight, model[0].weight.grad
    eval(f"model.{call}")
    output = model(torch.rand(2, 3, 3, 3).to(weight.dtype))
    identities = model[0].weight is weight, weight.grad is grad
    state = {key: (str(t.dtype).split(".")[1], t.float()) for key, t in model.state_dict().items()}
    return state, weight.stride(), grad.stride(), grad.float(), identities, output.float()


@pytest.mark.parametrize(
    "statement",
    [
        *("m.to(torch.ones(1).long())", "m.to(size=1)", "m.to('nowhere')"),
        *("m.get_buffer('1.weight')", "m.get_parameter('1')", "m.get_submodule('1.weight')"),
        *("m.get_parameter('9.weight')", "m.set_submodule('', m)", "m.set_submodule('1.bias', m)"),
        *("m.set_submodule('9', m, True)", "m.set_submodule('9', 1)", "m.get_extra_state()"),
        *("m.forward = torch.nn.Parameter()", "del m.absent", "m.insert(9, m[0])", "m * 0"),
        "m.register_forward_pre_hook(lambda *_: 1, with_kwargs=True); m(1)",
        "m.register_state_dict_post_hook(lambda *_: {}); m.state_dict()",
        "m.register_load_state_dict_post_hook(lambda *_: 1); m.load_state_dict(m.state_dict())",
        "m.load_state_dict(m.state_dict() | {'1.bias': 1})",
        "m.load_state_dict(m.state_dict() | {'1.bias.x': torch.ones(1)})",
        "m.load_state_dict(m.state_dict() | {'_extra_state': 1})",
        "torch.nn.ParameterList(torch.ones(2))",
        "torch.nn.ParameterDict({1: torch.ones(2)})",
    ],
)
@agrees_with_pytorch
def test_invalid_use_raises_same_error(torch, statement):
    return get_error_name(exec, statement, {"torch": torch, "m": small_network(torch)})


@agrees_with_pytorch
def test_extra_state_survives_checkpoint(torch):
    class Counter(torch.nn.Module):
        count = 0

        def get_extra_state(self):
            return {"count": self.count}

        def set_extra_state(self, state):
            self.count = state["count"]

    source, target = (torch.nn.Sequential(Counter()) for _ in range(2))
    source[0].count, file = 7, io.BytesIO()
    torch.save(source.state_dict(), file)
    target.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    return target[0].count, source.state_dict(), tuple(target.load_state_dict({}, strict=False))


@agrees_with_pytorch
def test_state_overrides_receive_version_and_rename_keys(torch):
    calls = []

    class Scale(torch.nn.Module):
        _version = 3

        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.rand(2))

        def _save_to_state_dict(self, destination, prefix, keep_vars):
            super()._save_to_state_dict(destination, prefix, keep_vars)
            destination[prefix + "gamma"] = destination.pop(prefix + "weight")

        def _load_from_state_dict(self, state, prefix, local_metadata, *rest):
            calls.append((list(state), prefix, dict(local_metadata)))
            state[prefix + "weight"] = state.pop(prefix + "gamma")
            super()._load_from_state_dict(state, prefix, local_metadata, *rest)
            calls.append(self.weight.clone())

    source, target = (torch.nn.Sequential(Scale(), Scale()) for _ in range(2))
    file = io.BytesIO()
    torch.save(source.state_dict(), file)
    for state in (torch.load(io.BytesIO(file.getvalue())), dict(source.state_dict())):
        target.load_state_dict(state)
    return calls, list(state), list(target.parameters())


@agrees_with_pytorch
def test_private_state_hooks_replace_state(torch):
    def remove_wrapper_prefix(state, prefix, *_):
        utils.consume_prefix_in_state_dict_if_present(state, "module.")

    utils, model = import_submodule(torch, "nn.modules.utils"), small_network(torch)
    model._register_state_dict_hook(lambda _, s, *rest: {f"module.{k}": s[k] + 1 for k in s})
    model._register_load_state_dict_pre_hook(remove_wrapper_prefix)
    return repr(model.load_state_dict(model.state_dict())), model.state_dict()


def store_prefix(module, state, prefix, *_):
    module.loaded_prefix = prefix


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
@agrees_with_pytorch
def test_copied_load_hook_receives_copied_module(torch, duplicate):
    model = small_network(torch)
    model[1].register_load_state_dict_pre_hook(store_prefix)
    other = duplicate(model)
    other.load_state_dict(model.state_dict())
    return other[1].loaded_prefix, hasattr(model[1], "loaded_prefix")


@pytest.mark.filterwarnings("ignore::FutureWarning")
@agrees_with_pytorch
def test_state_dict_override_with_positional_arguments(torch):
    class Filtered(torch.nn.Linear):
        def state_dict(self, destination=None, prefix="", keep_vars=False):
            state = super().state_dict(destination, prefix, keep_vars)
            del state[prefix + "bias"]
            return state

    return torch.nn.Sequential(Filtered(1, 1)).state_dict(prefix="model.")


@agrees_with_pytorch
def test_load_with_assign_adopts_tensors(torch):
    model = torch.nn.BatchNorm1d(2)
    model.bias.requires_grad_(False)
    state = torch.nn.BatchNorm1d(2).double().state_dict()
    model.load_state_dict(state, assign=True)
    flags = [(type(p).__name__, p.requires_grad) for p in model.parameters()]
    is_shared = model.weight.data_ptr() == state["weight"].data_ptr()
    return model.state_dict(), flags, is_shared, model.running_mean is state["running_mean"]


@agrees_with_pytorch
def test_old_checkpoint_formats_load(torch):
    model = torch.nn.Sequential(torch.nn.BatchNorm1d(2))
    model.register_buffer("scalar", torch.tensor(0.0))
    model(torch.randn(3, 2))
    state = model.state_dict()
    del state["0.num_batches_tracked"]
    state.update({"scalar": torch.tensor([3.0]), "0.running_var": torch.tensor([4.0, 9.0])})
    missing_with_version = model.load_state_dict(state, strict=False).missing_keys
    return missing_with_version, repr(model.load_state_dict(dict(state))), model.state_dict()


@agrees_with_pytorch
def test_incompatible_keys_are_listed_in_order(torch):
    keys = "1.weight.x", "z", "2.a.b", "3.bias", "1"
    result = small_network(torch).load_state_dict(dict.fromkeys(keys, torch.ones(1)), strict=False)
    return repr(result)


@pytest.mark.parametrize("assign", [False, True])
def test_failed_load_restores_tensors(assign):
    model = small_network(rushlight)
    parameters, expected = list(model.parameters()), copy.deepcopy(model.state_dict())
    state = small_network(rushlight).state_dict() | {"extra": rushlight.ones(1)}
    with pytest.raises(RuntimeError, match=r'Unexpected key.*"extra"'):
        model.load_state_dict(state, assign=assign)
    assert list(map(id, model.parameters())) == list(map(id, parameters))
    rushlight.testing.assert_close(model.state_dict(), expected, rtol=0, atol=0)


@agrees_with_pytorch
def test_parameter_containers_hold_any_value(torch):
    nn = torch.nn
    values = nn.ParameterList([torch.ones(2, 3), None, "text"])
    values += [torch.zeros(1)]
    table = nn.ParameterDict({"b": torch.ones(1), "a": None})
    table.update(nn.ParameterDict([("z", torch.ones(2)), ("y", 3)]))
    table.setdefault("c", torch.zeros(1))
    modules = nn.ModuleDict(nn.ModuleDict({"b": nn.ReLU(), "a": None}))
    items = list(values[1:]), table.popitem(), table.get("x", 1), list((table | table).items())
    return repr(values), repr(table), repr(modules), items, values.state_dict(), table.state_dict()


def test_backward_hook_keeps_in_place_change_of_input():
    layer, grads = rushlight.nn.ReLU(inplace=True), []
    layer.register_full_backward_hook(lambda _, inputs, outputs: grads.append(outputs[0].tolist()))
    leaf = rushlight.tensor([-1.0, 2.0], requires_grad=True)
    x = leaf * 1
    (layer(x) * 3 + x).sum().backward()
    assert (x.tolist(), leaf.grad.tolist(), grads) == ([0, 2], [0, 4], [[3, 3]])


@agrees_with_pytorch
def test_zero_grad_clears_views_and_history(torch):
    model, flat = torch.nn.Linear(2, 1), torch.ones(4)
    model.weight.grad, model.bias.grad = flat[:2].view(1, 2), model.bias * 2
    model.zero_grad(set_to_none=False)
    return flat, model.bias.grad, model.bias.grad.requires_grad


@agrees_with_pytorch
def test_parameter_keeps_tensor_subclass(torch):
    class Marked(torch.Tensor): ...

    model = torch.nn.Module()
    model.weight = torch.nn.Parameter(torch.ones(2).as_subclass(Marked))
    (model.double().weight * 2).sum().backward()
    names = type(model.weight).__name__, type(model.weight + 1).__name__
    is_parameter = isinstance(model.weight, torch.nn.Parameter)
    return names, is_parameter, list(model.state_dict()), model.weight.grad.tolist()
