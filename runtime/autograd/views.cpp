#include "autograd/views.h"

#include "autograd/history.h"
#include "autograd/op_node.h"
#include "ops.h"

namespace rush {
namespace {

// The inputs are the base as it was, and the values that were written.
void compute_copy_slices_grads(const Context& context, Backward& step) {
  const TensorMeta base = step.take<Tensor>(), view = step.take<Tensor>();
  const Tensor base_grad = empty_strided(base->sizes, base->strides, base->dtype, base->device);
  base_grad->is_conj = base->is_conj;
  base_grad->is_neg = base->is_neg;
  ops::copy(context, base_grad, step.grad(), false, Target::self());
  const int64_t base_offset = base->offset * item_size(base->dtype) / item_size(view->dtype);
  const Tensor view_grad = replay_view(context, base_grad, *view, view->offset - base_offset);
  if (step.needs(1)) step.set(1, ops::clone(context, view_grad, std::nullopt));
  if (!step.needs(0)) return;
  ops::fill_scalar(context, view_grad, Scalar(), Target::self());
  step.set(0, base_grad);
}

constexpr Derivative kCopySlices{"CopySlices", compute_copy_slices_grads};

Tensor flip_bits(const Context& context, Tensor tensor, const rush_tensor& model) {
  const bool is_conj = model.is_conj, is_neg = model.is_neg;
  if (is_conj) tensor = ops::private_conj(context, tensor);
  return is_neg ? ops::private_neg_view(context, tensor) : tensor;
}

}  // namespace

Tensor replay_view(const Context& context, Tensor base, const rush_tensor& view, int64_t offset) {
  Tensor plain = flip_bits(context, base, *base);
  if (category(plain->dtype) > category(view.dtype)) plain = ops::private_parts(context, plain);
  if (plain->dtype == view.dtype) {
    return flip_bits(context, ops::as_strided(context, plain, view.sizes, view.strides, offset),
                     view);
  }
  Ints sizes = view.sizes, strides = view.strides;
  for (int64_t& stride : strides) stride *= 2;
  sizes.push_back(2);
  strides.push_back(1);
  const Tensor parts = ops::as_strided(context, plain, sizes, strides, 2 * offset);
  return flip_bits(context, ops::view_as_complex(context, parts), view);
}

Edge write_through_view(const rush_tensor& view, Edge written) {
  static const Context context;
  auto* node = new OpNode(context, kCopySlices, nullptr);
  Edge edge{Ref<Node>::adopt(node)};
  const TensorMeta values = meta_of(view);
  values->edge = std::move(written);
  node->add_argument(view.base);
  node->add_argument(values);
  node->save(view.base, Keep::meta);
  node->save(values, Keep::meta);
  node->add_output(*view.base);
  node->take_sequence_number();
  return edge;
}

}  // namespace rush
