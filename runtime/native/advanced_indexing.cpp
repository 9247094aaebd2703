// Indexing with several integer or boolean tensors at once.
#include "core/copy.h"
#include "core/geometry.h"
#include "cpu/parallel.h"
#include "native/index_operands.h"
#include "native/indexing.h"

namespace rush::native {
namespace {

bool is_mask(const rush_tensor& index) {
  return index.dtype == DType::bool_ || index.dtype == DType::uint8;
}

// The elements that a list of indices picks out of a tensor, as a shape to loop over: the kept
// dimensions, with the indices' common shape among them.
class Selection {
 public:
  Selection(const rush_tensor& tensor, const Tensors& indices) : tensor_(tensor) {
    read(indices);
    Ints common;
    for (const Part& part : parts_) broadcast_index(common, part.picks.index->sizes);
    index_rank_ = common.size();
    has_indices_ = checked_numel(common) > 0;
    // The common shape takes the place of the indexed dimensions, or comes first if they are apart.
    const uint64_t run = indexed_ >> parts_[0].dim;
    index_start_ = (run & (run + 1)) == 0 ? parts_[0].dim : 0;
    for (int64_t d = 0; d < tensor.rank(); ++d) {
      for (int64_t i = 0; d == index_start_ && i < index_rank_; ++i) add_dimension(common[i], 0);
      if (!(indexed_ >> d & 1)) add_dimension(tensor.sizes[d], tensor.strides[d]);
    }
    for (const Part& part : parts_) {
      if (part.picks.size == 0 && has_indices_)
        check_indices(part.picks, part.dim, RUSH_INDEX_ERROR);
    }
  }

  const Ints& sizes() const { return sizes_; }

  Tensor new_result() const {
    bool is_row_major = tensor_.is_contiguous;
    for (const Part& part : parts_) is_row_major &= part.picks.index->is_contiguous;
    if (is_row_major) return empty(sizes_, tensor_.dtype, tensor_.device);
    Tensors models;
    const auto add_model = [&](const Ints& strides) {
      models.push_back(meta_of(tensor_));
      models.back()->set_geometry(sizes_, strides, 0);
    };
    add_model(strides_);
    for (const Part& part : parts_) {
      Ints strides;
      for (int64_t d = 0; d < sizes_.size(); ++d)
        strides.push_back(stride_of(*part.picks.index, d));
      add_model(strides);
    }
    const auto* first = reinterpret_cast<const rush_tensor* const*>(models.data());
    const Ints strides = strides_like(sizes_, {first, first + models.size()});
    return empty_strided(sizes_, strides, tensor_.dtype, tensor_.device);
  }

  void check_bounds() const {
    for (const Part& part : parts_) {
      if (!part.is_from_mask) check_indices(part.picks, part.dim, RUSH_INDEX_ERROR);
    }
  }

  // All the indices as one. Several are checked here, and a single one is not.
  Picks combined() const {
    if (parts_.size() == 1) return parts_[0].picks;
    check_bounds();
    const Ints common(sizes_.data() + index_start_, index_rank_);
    Picks offsets{empty(common, DType::int64, tensor_.device), 1, 1, false};
    List<Tensor, 4> dense;
    for (const Part& part : parts_) {
      const Tensor& index = part.picks.index;
      const bool is_ready = index->is_contiguous && index->numel == offsets.index->numel;
      dense.push_back(is_ready ? index : empty(common, DType::int64, tensor_.device));
      if (!is_ready) copy_elements(dense.back(), index);
      offsets.size += (part.picks.size - 1) * part.picks.stride;
    }
    if (is_card(tensor_.device)) {
      for (int64_t i = 0; i < parts_.size(); ++i) {
        cuda::add_offsets(offsets.index, dense[i], parts_[i].picks, i == 0);
      }
      return offsets;
    }
    parallel_for(offsets.index->numel, 32768, [&](int64_t begin, int64_t end) {
      for (int64_t i = 0; i < parts_.size(); ++i) {
        const Picks& picks = parts_[i].picks;
        indexing_kernels().add_offsets(end - begin, dense[i]->data<int64_t>() + begin, picks.size,
                                       picks.stride, i == 0,
                                       offsets.index->data<int64_t>() + begin);
      }
    });
    return offsets;
  }

  // `plain` broadcasts to sizes().
  PickingLoops picking(const rush_tensor& plain, const Picks& picks) const {
    PickingLoops loops(plain, tensor_, picks);
    for (int64_t d = 0; d < sizes_.size(); ++d) {
      loops.add_loop(sizes_[d], broadcast_stride(plain, d, sizes_.size()), strides_[d],
                     stride_of(*picks.index, d));
    }
    return loops;
  }

 private:
  struct Part {
    Picks picks;
    int64_t dim;
    bool is_from_mask;
  };

  void read(const Tensors& indices) {
    int64_t needed = 0;
    for (const Tensor& index : indices) needed += index && is_mask(*index) ? index->rank() : 1;
    if (std::max(needed, indices.size()) > tensor_.rank()) {
      fail(RUSH_INDEX_ERROR, "too many indices for tensor of dimension ", tensor_.rank(), " (got ",
           std::max(needed, indices.size()), ")");
    }
    int64_t dim = 0;
    for (Tensor index : indices) {
      // As in PyTorch, indices may stay on the CPU.
      if (index && is_card(tensor_.device) && !is_card(index->device))
        index = moved_to(index, tensor_.device);
      if (!index) {
        ++dim;
      } else if (is_mask(*index)) {
        read_mask(index, dim);
        dim += index->rank();
      } else if (index->dtype == DType::int64 || index->dtype == DType::int32) {
        parts_.push_back(
            {{as_int64(index), tensor_.sizes[dim], tensor_.strides[dim], true}, dim, false});
        indexed_ |= uint64_t{1} << dim++;
      } else {
        fail(RUSH_INDEX_ERROR, "tensors used as indices must be int64, int32, uint8 or bool, not ",
             index->dtype);
      }
    }
    if (parts_.empty()) fail(RUSH_RUNTIME_ERROR, "at least one index must be provided");
  }

  void read_mask(const Tensor& mask, int64_t dim) {
    const int64_t rank = mask->rank(), last = dim + rank - 1;
    if (rank == 0) fail(RUSH_INDEX_ERROR, "a mask needs at least one dimension");
    bool is_one_run = true;
    for (int64_t d = dim; d <= last; ++d) {
      if (mask->sizes[d - dim] != tensor_.sizes[d]) {
        fail(RUSH_INDEX_ERROR, "the shape of the mask ", mask->sizes, " at index ", d - dim,
             " does not match the shape of the indexed tensor ", tensor_.sizes, " at index ", d);
      }
      is_one_run &=
          d == last || tensor_.strides[d] == tensor_.strides[d + 1] * tensor_.sizes[d + 1];
      indexed_ |= uint64_t{1} << d;
    }
    if (is_one_run) {
      Tensor positions = true_positions(mask, 1);
      positions->set_geometry({positions->numel}, {1}, 0);
      return parts_.push_back({{positions, mask->numel, tensor_.strides[last], false}, dim, true});
    }
    const Tensor coordinates = true_coordinates(mask);
    const int64_t count = coordinates->sizes[0];
    for (int64_t d = dim; d <= last; ++d) {
      Tensor column =
          tensor_on(coordinates->storage, DType::int64, {count}, {1}, (d - dim) * count);
      parts_.push_back({{column, tensor_.sizes[d], tensor_.strides[d], false}, d, true});
    }
  }

  static void broadcast_index(Ints& common, const Ints& shape) {
    if (common.empty()) {
      common = shape;
      return;
    }
    try {
      broadcast_with(common, shape);
    } catch (const Error&) {
      fail(RUSH_INDEX_ERROR,
           "shape mismatch: indexing tensors could not be broadcast together with shapes ", common,
           " and ", shape);
    }
  }

  void add_dimension(int64_t size, int64_t stride) {
    sizes_.push_back(size);
    strides_.push_back(stride);
  }

  int64_t stride_of(const rush_tensor& index, int64_t d) const {
    const int64_t own = d - index_start_;
    return own < 0 || own >= index_rank_ ? 0 : broadcast_stride(index, own, index_rank_);
  }

  const rush_tensor& tensor_;
  List<Part, 4> parts_;
  uint64_t indexed_ = 0;  // A bit for each dimension.
  int64_t index_start_, index_rank_;
  bool has_indices_;
  Ints sizes_, strides_;
};

}  // namespace

Tensor advanced_take(const Tensor& self, const Tensors& indices) {
  const Selection selection(*self, indices);
  Tensor result = selection.new_result();
  if (result->numel == 0) return result;
  if (!selection.picking(*result, selection.combined()).take()) selection.check_bounds();
  return with_bits_applied(std::move(result), *self);
}

Tensor advanced_put(const Tensor& written, const Tensors& indices, const Tensor& values,
                    bool accumulate) {
  Tensors safe_indices;
  for (const Tensor& index : indices)
    safe_indices.push_back(index ? apart_from(*written, index) : index);
  const Selection selection(*written, safe_indices);
  if (!broadcasts_to(values->sizes, selection.sizes())) {
    fail(RUSH_RUNTIME_ERROR, "shape mismatch: value tensor of shape ", values->sizes,
         " cannot be broadcast to indexing result of shape ", selection.sizes());
  }
  if (values->dtype != written->dtype) {
    fail(RUSH_RUNTIME_ERROR, "the source and destination dtypes must match, but got ",
         written->dtype, " for the destination and ", values->dtype, " for the source");
  }
  check_writable(*written);
  const Combine how = accumulate ? Combine::add : Combine::set;
  const Tensor source = values_for(*written, values, how);
  if (checked_numel(selection.sizes()) == 0) return written;
  const Picks picks = selection.combined();
  if (picks.wraps) selection.check_bounds();
  selection.picking(*source, picks).put(how);
  return written;
}

}  // namespace rush::native
