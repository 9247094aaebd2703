#include "core/subscript.h"

#include "core/copy.h"
#include "core/geometry.h"
#include "ops.h"

namespace rush {
namespace {

bool is_mask(const rush_tensor& index) {
  return index.dtype == DType::bool_ || index.dtype == DType::uint8;
}

// How many of the tensor's dimensions a subscript uses up.
int64_t dimensions_used(const rush_subscript& subscript) {
  switch (subscript.kind) {
    case RUSH_SUBSCRIPT_INTEGER:
    case RUSH_SUBSCRIPT_SLICE:
      return 1;
    case RUSH_SUBSCRIPT_NEW_AXIS:
    case RUSH_SUBSCRIPT_ELLIPSIS:
    case RUSH_SUBSCRIPT_BOOL:
      return 0;
    case RUSH_SUBSCRIPT_TENSOR:
      if (!subscript.tensor) fail(RUSH_VALUE_ERROR, "the tensor of a subscript is null");
      return is_mask(*subscript.tensor) ? subscript.tensor->rank() : 1;
    default:
      fail(RUSH_VALUE_ERROR, subscript.kind, " is not a kind of subscript");
  }
}

Scalar only_element(const Tensor& tensor) {
  return Scalar::load(resolved(on_host(tensor))->data(), tensor->dtype);
}

// Applies the subscripts that give views, and collects those that need index tensors.
class Slicer {
 public:
  Slicer(const Context& context, const Tensor& tensor, Subscripts subscripts)
      : view(tensor), context_(context) {
    int64_t unnamed = tensor->rank(), ellipses = 0;
    for (const rush_subscript& subscript : subscripts) {
      unnamed -= dimensions_used(subscript);
      ellipses += subscript.kind == RUSH_SUBSCRIPT_ELLIPSIS;
    }
    if (unnamed < 0)
      fail(RUSH_INDEX_ERROR, "too many indices for tensor of dimension ", tensor->rank());
    if (ellipses > 1) fail(RUSH_INDEX_ERROR, "an index can only have a single ellipsis ('...')");
    for (const rush_subscript& subscript : subscripts) {
      switch (subscript.kind) {
        case RUSH_SUBSCRIPT_INTEGER:
          select(subscript.integer);
          break;
        case RUSH_SUBSCRIPT_SLICE:
          slice(subscript, subscripts.size() > 1);
          break;
        case RUSH_SUBSCRIPT_NEW_AXIS:
          view = ops::unsqueeze(context, view, dim_++);
          break;
        case RUSH_SUBSCRIPT_ELLIPSIS:
          dim_ += unnamed;
          break;
        case RUSH_SUBSCRIPT_BOOL:
          add_axis_if(subscript.integer != 0);
          break;
        default:
          apply_tensor(Tensor::share(subscript.tensor));
      }
    }
  }

  Tensor view;
  Tensors indices;  // For `view`. Empty if the view is the whole answer.

 private:
  void select(int64_t index) {
    const int64_t size = view->sizes[dim_];
    if (index < -size || index >= size) {
      fail(RUSH_INDEX_ERROR, "index ", index, " is out of bounds for dimension ", dim_ + dropped_,
           " with size ", size);
    }
    view = ops::select_int(context_, view, dim_, index);
    ++dropped_;
  }

  void slice(const rush_subscript& range, bool may_skip) {
    const int64_t start = range.start.present ? range.start.value : 0;
    const int64_t stop = range.stop.present ? range.stop.value : INT64_MAX;
    const int64_t step = range.step.present ? range.step.value : 1;
    if (step <= 0) fail(RUSH_VALUE_ERROR, "step must be greater than zero");
    const bool is_whole = start == 0 && stop >= view->sizes[dim_] && step == 1;
    if (!is_whole || !may_skip) view = ops::slice_tensor(context_, view, dim_, start, stop, step);
    ++dim_;
  }

  // A bool adds a dimension, and takes all of it or none.
  void add_axis_if(bool keeps) {
    view = ops::unsqueeze(context_, view, dim_);
    Tensor index = empty({keeps}, DType::int64);
    if (keeps) *index->data<int64_t>() = 0;
    add_index(std::move(index), 1);
    --dropped_;
  }

  void apply_tensor(Tensor index) {
    const int64_t rank = index->rank();
    if (rank > 0 || is_inexact(index->dtype)) {
      const int64_t used = is_mask(*index) ? rank : 1;
      add_index(std::move(index), used);
    } else if (is_mask(*index)) {
      add_axis_if(ops::is_nonzero(context_, index));
    } else if (context_.observer && !context_.observer->step) {
      // A tracer has to see the index as a tensor.
      view = ops::narrow_tensor(context_, view, dim_, index, 1);
      select(0);
    } else {
      select(only_element(index).to_int());
    }
  }

  void add_index(Tensor index, int64_t used) {
    for (; covered_ < dim_; ++covered_) indices.push_back({});
    indices.push_back(std::move(index));
    covered_ = dim_ += used;
  }

  const Context& context_;
  int64_t dim_ = 0;      // Of `view`, for the next subscript.
  int64_t covered_ = 0;  // The dimensions of `view` that `indices` accounts for.
  int64_t dropped_ = 0;  // How far `dim_` lags behind the user's count.
};

// As in NumPy, a value may have more dimensions than its place, if they have size 1.
Tensor without_leading_ones(const Context& context, const Tensor& value) {
  int64_t ones = 0;
  while (ones < value->rank() && value->sizes[ones] == 1) ++ones;
  if (ones == 0) return value;
  return ops::view(context, value, Ints(value->sizes.data() + ones, value->rank() - ones));
}

Tensor number_as(const Tensor& number, DType dtype) {
  const rush_param element = only_element(number).to_element(dtype);
  Tensor tensor = empty({}, dtype);
  std::memcpy(tensor->data(), &element, item_size(dtype));
  return tensor;
}

}  // namespace

Tensor get_item(const Context& context, const Tensor& tensor, Subscripts subscripts) {
  Slicer sliced(context, tensor, subscripts);
  if (!sliced.indices.empty()) return ops::index_tensor(context, sliced.view, sliced.indices);
  if (sliced.view.get() == tensor.get()) return ops::alias(context, tensor);
  return std::move(sliced.view);
}

void set_item(const Context& context, const Tensor& tensor, Subscripts subscripts,
              const Tensor& value) {
  const Slicer sliced(context, tensor, subscripts);
  const Tensor& view = sliced.view;
  if (!sliced.indices.empty()) {
    const Tensor values =
        value->is_number ? number_as(value, view->dtype) : without_leading_ones(context, value);
    ops::index_put(context, view, sliced.indices, values, false, Target::self());
  } else if (value->is_number) {
    ops::fill_scalar(context, view, only_element(value), Target::self());
  } else {
    const bool is_longer = value->rank() > view->rank();
    ops::copy(context, view, is_longer ? without_leading_ones(context, value) : value, false,
              Target::self());
  }
}

}  // namespace rush
