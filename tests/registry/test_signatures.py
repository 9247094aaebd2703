"""Names, overloads, argument order and defaults are ATen's."""

import torch

from registry.oracle import each_op


def _described(schema):
    arguments = [(a.name, str(a.type), a.kwarg_only, a.default_value) for a in schema.arguments]
    return arguments, [str(result.type) for result in schema.returns]


@each_op(lambda op: hasattr(torch.ops.aten, op.name))
def test_the_signature_is_atens(op, findings):
    packet = getattr(torch.ops.aten, op.name)
    overload = getattr(packet, op.signature.overload or "default", None)
    with findings.of(op.signature.full_name):
        assert overload is not None, f"ATen's overloads are {packet.overloads()}"
        assert _described(torch._C.parse_schema(op.signature.text)) == _described(overload._schema)
    findings.report()
