#include "native/index_operands.h"

#include "core/copy.h"
#include "core/geometry.h"

namespace rush::native {

Tensor as_int64(const Tensor& index) {
  if (index->dtype == DType::int64 && !index->has_bits()) return index;
  Tensor wide = converted(unexpanded(index), DType::int64);
  Ints strides = wide->strides;
  for (int64_t d = 0; d < strides.size(); ++d) {
    if (index->strides[d] == 0) strides[d] = 0;
  }
  wide->set_geometry(index->sizes, strides, 0);
  return wide;
}

Tensor with_bits_applied(Tensor result, const rush_tensor& source) {
  if (!source.has_bits()) return result;
  result->is_conj = source.is_conj;
  result->is_neg = source.is_neg;
  return resolved(result);
}

Tensor apart_from(const rush_tensor& written, const Tensor& input) {
  if (overlap(written, *input) == Overlap::none) return input;
  const bool shares_storage = written.storage.get() == input->storage.get();
  if (&written == input.get() || (shares_storage && is_dense(written) && is_dense(*input))) {
    fail_partial_overlap();
  }
  return converted(input, input->dtype);
}

Tensor values_for(const rush_tensor& written, const Tensor& values, Combine how) {
  const bool is_neg = written.is_neg && how != Combine::multiply;
  Tensor apart =
      apart_from(written, values->rank() == 0 ? moved_to(values, written.device) : values);
  if (apart->is_conj == written.is_conj && apart->is_neg == is_neg) return apart;
  Tensor stored = empty_in_order_of(*apart, apart->dtype);
  stored->is_conj = written.is_conj;
  stored->is_neg = is_neg;
  copy_elements(stored, apart);
  return stored;
}

void fail_index(rush_error_kind kind, int64_t index, int64_t dim, int64_t size) {
  fail(kind, "index ", index, " is out of bounds for dimension ", dim, " with size ", size);
}

void check_indices(const Picks& picks, int64_t dim, rush_error_kind kind) {
  const auto bad =
      is_card(picks.index->device) ? cuda::find_bad_index(picks) : find_bad_index(picks);
  if (bad) fail_index(kind, *bad, dim, picks.size);
}

}  // namespace rush::native
