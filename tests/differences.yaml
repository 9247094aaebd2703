# Where Rushlight differs from PyTorch 2.16, and why. A conformance check that matches an entry
# still counts against the pass rate.
#
# `tests` names the ops of each test function, and `pattern` matches the text of a failed check. The
# test fails if an op no longer has such a failure.
#
# Only an entry with `max_error` accepts different values. It bounds their distance from PyTorch's
# float64 result, in epsilons of the dtype times that result's largest element (or `min_scale`, if
# that is larger). NaN has an infinite error. A float64 gradient has the error 0 if it agrees with
# finite differences.

- tests:
    test_op: [__rdiv__, __rmatmul__, matmul, addcdiv, cumprod, std, std_mean, xlogy,
              nn.functional.pad.reflect, nn.functional.pad.replicate,
              nn.functional.pad.replicate_negative]
  pattern: '^gradients b?float16 '
  max_error: 1
  reason: The gradient's steps are in another order, which half precision rounds differently.

- tests: {test_op: [norm, dist, linalg.norm, linalg.vector_norm]}
  pattern: '^gradients b?float16 '
  max_error: 4
  reason: The same, where a power multiplies the rounding error by the norm's order.

- tests: {test_op: [nn.functional.batch_norm]}
  pattern: '^gradients b?float16 '
  max_error: 1
  min_scale: 1
  reason: The gradient is a difference of terms that nearly cancel, each rounded to half precision.

- tests: {test_op: [nn.functional.normalize]}
  pattern: '^gradients b?float16 '
  max_error: 10
  min_scale: 1
  reason: The same, where the terms are divided by a small norm.

- tests: {test_op: [nn.functional.batch_norm]}
  pattern: '^function b?float16 '
  max_error: 0.5
  reason: PyTorch rounds the moments and the scale to half precision, in a way that varies with layout.

- tests: {test_op: [linalg.eigh, linalg.svd]}
  pattern: '^gradients (float32|complex64) '
  max_error: 128
  depends_on_processor: true
  reason: Close eigenvalues magnify the last bits, which vary with the kernels of OpenBLAS and MKL.

- tests: {test_in_place_gradients_are_atens: [logical_and, logical_or, logical_xor, logical_not]}
  pattern: agree with finite differences
  max_error: 0
  reason: In place, the gradient is zero. PyTorch passes it on to the overwritten values.

- tests: {test_second_order_gradients_are_atens: [logcumsumexp]}
  pattern: 'results \[2\] .*, not \[nan.*agree with finite differences'
  max_error: 0
  reason: Where a gradient is zero, the second derivative is finite. PyTorch's is NaN.

- tests: {test_second_order_gradients_are_atens: [embedding]}
  pattern: 'scale_grad_by_freq=True .*results \[2\] .*agree with finite differences'
  max_error: 0
  reason: PyTorch's second derivative leaves out the scaling that its first one applies.

- tests: {test_gradients_are_atens: [polar]}
  pattern: '^abs=coarse.*results \[1\] .*agree with finite differences'
  max_error: 0
  reason: At a magnitude of 0 the derivative exists. PyTorch gives 0.

- tests: {test_op: [kthvalue, complex, gather, take, amax, amin]}
  pattern: "^error .*did not raise RuntimeError with \\[('dim', )?'out'\\]"
  reason: The result is copied to `out`, which may therefore be an input or have another dtype.

- tests: {test_op: [__rmod__, __rpow__, __rsub__]}
  pattern: "^error .*requires a 'rushlight.Tensor' object"
  reason: An unbound reflected operator, such as `Tensor.__rsub__(2, 3)`, needs a tensor.

- tests: {test_results_are_atens: [complex, polar, view_as_complex]}
  pattern: '\[float16, \w+\]: NotImplementedError'
  reason: There is no complex32.

- tests:
    test_results_are_atens: [softmax.int, mm, mv, kthvalue, linalg_det, linalg_cholesky,
                             linalg_eigvalsh, linalg_svdvals, amax, amin, cummax, cummin]
  pattern: '=t\((0, \d|3, 0|)\).*(: |raised )NotImplementedError'
  reason: An unsupported dtype is rejected even where the tensor is empty or has one element.

- tests: {test_results_are_atens: [max.dim, min.dim]}
  pattern: '=t\(0, 3\).*\[complex.*raised TypeError.*PyTorch raises IndexError'
  reason: The dtype is checked before the shape.

- tests: {test_in_place_results_are_atens: [abs, float_power.Tensor_Tensor, float_power.Tensor_Scalar]}
  pattern: raised nothing.*(In-place abs is not supported|the base given to float_power_ has dtype)
  reason: In place, the result is converted to the tensor's own dtype.

- tests: {test_results_are_atens: [take_along_dim, kron]}
  pattern: raised nothing.*view size is not compatible
  reason: Tensors of any layout are accepted.

- tests: {test_results_are_atens: [einsum]}
  pattern: raised nothing.*expected scalar type \w+ but found Long
  reason: Small integers work in every equation.

- tests: {test_results_are_atens: [angle, log_sigmoid]}
  pattern: 'transposed\]: AssertionError: results lie \[\(.fresh., \[1, \d+\]\)\]'
  reason: The result keeps the input's stride order, as that of every pointwise op does.

- tests: {test_the_signature_is_atens: [norm.any_order, norm.named_order]}
  pattern: "ATen's overloads are"
  reason: PyTorch's `norm` is a Python function. These overloads have its signature, not ATen's.
