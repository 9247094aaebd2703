// What the natives of indexing.h share: putting operands in the form that Picking takes.
#pragma once

#include "cpu/picking.h"
#include "cuda/indexing.h"

namespace rush::native {

// A Picking, on the device of `picked`.
class PickingLoops {
 public:
  PickingLoops(const rush_tensor& plain, const rush_tensor& picked, const Picks& picks)
      : plain_(plain), picked_(picked), picks_(picks) {
    if (!is_card(picked.device)) host_.emplace(plain, picked, picks);
  }

  void add_loop(int64_t size, int64_t plain_stride, int64_t picked_stride, int64_t index_stride) {
    if (is_card(picked_.device))
      return loops_.push_back({size, plain_stride, picked_stride, index_stride});
    host_->add_loop(size, plain_stride, picked_stride, index_stride);
  }
  bool take() {
    return is_card(picked_.device) ? cuda::take(plain_, picked_, picks_, loops_, true)
                                   : host_->take();
  }
  void put(Combine how) {
    is_card(picked_.device) ? cuda::put(plain_, picked_, picks_, loops_, how) : host_->put(how);
  }

 private:
  const rush_tensor &plain_, &picked_;
  const Picks& picks_;
  std::optional<Picking> host_;
  cuda::PickLoops loops_;
};

// An int32 or int64 tensor as int64, with no bits. An expanded one is not written out in full.
Tensor as_int64(const Tensor& index);
// The positions of a bool or uint8 tensor's non-zero elements, in row-major order, as the last row
// of a new int64 tensor of `rows` rows.
Tensor true_positions(const Tensor& mask, int64_t rows);

// Applies the bits of `source` to the elements that were copied from it.
Tensor with_bits_applied(Tensor result, const rush_tensor& source);
// `input`, or a copy if writing to `written` could change it. Throws where PyTorch does.
Tensor apart_from(const rush_tensor& written, const Tensor& input);
// The same, with elements that can be combined with the stored elements of `written`.
Tensor values_for(const rush_tensor& written, const Tensor& values, Combine how);

[[noreturn]] void fail_index(rush_error_kind kind, int64_t index, int64_t dim, int64_t size);
void check_indices(const Picks& picks, int64_t dim, rush_error_kind kind);

}  // namespace rush::native
