// Copies on a card, and between a card and the host or another card.
#include "cuda/kernels/copy.h"

#include <cstring>

#include "core/context.h"
#include "core/copy.h"
#include "core/geometry.h"
#include "cpu/eagerly.h"
#include "cpu/picking.h"
#include "cuda/devices.h"
#include "cuda/families.h"
#include "cuda/pinned.h"

namespace rush::cuda {
namespace {

constexpr int64_t kMaxStagedBytes = 256 << 10;

int64_t bytes_of(const rush_tensor& tensor) { return tensor.numel * item_size(tensor.dtype); }

// Whether the two are one block of the same bytes.
bool are_alike(const rush_tensor& a, const rush_tensor& b) {
  return a.dtype == b.dtype && a.is_conj == b.is_conj && a.is_neg == b.is_neg &&
         a.numel == b.numel &&
         ((a.is_contiguous && b.is_contiguous) ||
          (a.sizes == b.sizes && a.strides == b.strides && is_dense(a)));
}

Tensor empty_alike(const rush_tensor& model, Device device) {
  Tensor tensor = empty_in_order_of(model, model.dtype, device);
  tensor->is_conj = model.is_conj;
  tensor->is_neg = model.is_neg;
  return tensor;
}

// `from` is on the same card, or has no dimensions and is on the host.
void convert(const rush_tensor& to, const rush_tensor& from) {
  Call call{{"copy", "copy", facts(to.dtype).compute}, {&from}};
  if (to.is_neg != from.is_neg && is_inexact(to.dtype)) call.options |= kNegates;
  if (to.is_conj != from.is_conj) call.options |= kConjugates;
  run_pointwise(Queue(to.device), call, to);
}

// Starts to move the bytes of two tensors that are alike, and returns the queue that does.
Queue start_transfer(const rush_tensor& to, const rush_tensor& from) {
  const Driver& cu = driver();
  const Queue queue(is_card(to.device) ? to.device : from.device);
  const ContextGuard guard = queue.activate();
  if (!is_card(from.device)) {
    check(cu.cuMemcpyHtoDAsync(to.address(), from.data(), bytes_of(to), queue.stream.handle));
  } else if (!is_card(to.device)) {
    check(cu.cuMemcpyDtoHAsync(to.data(), from.address(), bytes_of(to), queue.stream.handle));
  } else {
    const Queue source(from.device);
    source.wait();
    check(cu.cuMemcpyPeerAsync(to.address(), queue.card.context, from.address(),
                               source.card.context, bytes_of(to), queue.stream.handle));
  }
  return queue;
}

void transfer(const rush_tensor& to, const rush_tensor& from) {
  // The driver may read the source at any time until the copy ends. A small upload goes through
  // a pinned buffer and needs no wait, provided that no other stream can read the result early.
  if (is_card(from.device) || has_streams || bytes_of(from) > kMaxStagedBytes) {
    return start_transfer(to, from).wait();
  }
  const Tensor staging = empty_pinned({from.numel}, {1}, from.dtype);
  std::memcpy(staging->data(), from.data(), bytes_of(from));
  hold_pinned(staging->address(), start_transfer(to, *staging).stream);
}

}  // namespace

void Card::copy(const rush_tensor& to, const rush_tensor& from) {
  if (to.numel == 0) return;
  if (to.device == from.device) return convert(to, from);
  const Eagerly eagerly;
  if (!is_card(from.device) && from.numel == 1) {
    const Tensor element = alias(from);
    element->set_geometry({}, {}, from.offset);
    return convert(to, *element);
  }
  if (are_alike(to, from)) return transfer(to, from);
  // Only whole blocks travel, and the card does any rearranging that it can.
  if (is_card(to.device)) {
    Tensor source = unexpanded(alias(from));
    if (!is_dense(*source)) source = converted(source, source->dtype);
    const Tensor arrived = empty_alike(*source, to.device);
    transfer(*arrived, *source);
    return convert(to, *arrived);
  }
  const Tensor leaving = empty_alike(to, from.device);
  convert(*leaving, from);
  if (are_alike(to, *leaving)) return transfer(to, *leaving);
  const Tensor arrived = empty_alike(*leaving, to.device);
  transfer(*arrived, *leaving);
  kCpuBackend->copy(to, *arrived);
}

bool start_copy(const rush_tensor& to, const rush_tensor& from) {
  const rush_tensor& host = is_card(to.device) ? from : to;
  if (to.numel == 0 || to.sizes != from.sizes || !is_pinned(host) || !are_alike(to, from)) {
    return false;
  }
  const Eagerly eagerly;
  hold_pinned(host.address(), start_transfer(to, from).stream);
  return true;
}

}  // namespace rush::cuda
