// Convolution, pooling and resampling. A convolution lays its windows out as the columns of a
// matrix, some images at a time, for one product in cuBLAS.
#include "cuda/kernels/windows.h"

#include "cuda/composing.h"
#include "cuda/indexing.h"
#include "cuda/layers.h"
#include "cuda/products.h"
#include "cuda/queue.h"

namespace rush::cuda {
namespace {

constexpr int64_t kColumnBytes = 256 << 20;
// Groups with no more pairs of channels than this have too little work for a product.
constexpr int64_t kNarrowGroup = 16;

int32_t narrowed(int64_t value) {
  if (value > INT32_MAX) fail(RUSH_RUNTIME_ERROR, "an image or window of ", value, " is too large");
  return value;
}

// Each list ends with its `rank` spatial items.
Windows windows_of(int64_t rank, const Ints& pixels, const Ints& windows, const Ints& taps,
                   const Ints& stride, const Ints& padding, const Ints& dilation) {
  Windows shape{};
  const auto fill = [&](int32_t* to, const Ints& from, int32_t missing) {
    for (int d = 0; d < 3; ++d)
      to[d] = d < 3 - rank ? missing : narrowed(from[from.size() - 3 + d]);
  };
  const auto count = [&](const Ints& sizes) {
    return narrowed(checked_numel(Ints(sizes.end() - rank, rank)));
  };
  fill(shape.pixels, pixels, 1), fill(shape.windows, windows, 1), fill(shape.taps, taps, 1);
  fill(shape.stride, stride, 1), fill(shape.padding, padding, 0), fill(shape.dilation, dilation, 1);
  for (int d = 0; d < 3; ++d) {
    narrowed(int64_t{shape.windows[d] - 1} * shape.stride[d] +
             int64_t{shape.taps[d]} * shape.dilation[d]);
    narrowed(int64_t{shape.pixels[d]} + shape.padding[d]);
  }
  shape.pixel_count = count(pixels), shape.window_count = count(windows);
  shape.tap_count = count(taps);
  return shape;
}

// The two sides of a convolution, as [images, channels, ...]: one is read in windows, and the other
// has an element for each window.
class Convolution {
 public:
  Convolution(Tensor pixels, Tensor windows, const Ints& taps, const Ints& stride,
              const Ints& padding, const Ints& dilation, int64_t groups)
      : queue_(pixels->device),
        dtype_(pixels->dtype),
        shape_(windows_of(pixels->rank() - 2, pixels->sizes, windows->sizes, taps, stride, padding,
                          dilation)),
        groups_(groups),
        images_(pixels->sizes[0]),
        pixel_channels_(pixels->sizes[1] / groups),
        window_channels_(windows->sizes[1] / groups),
        pixels_(std::move(pixels)),
        windows_(shaped(windows, {images_, windows->sizes[1], shape_.window_count})) {}

  void make_windows(const Tensor& weight, const Tensor& bias) const {
    if (is_narrow()) return run_directly("convolve", windows_, weight, bias);
    each_share([&](int64_t first, int64_t count) {
      // The bias is added before the one rounding to half precision.
      const Tensor sums = new_matrices(window_channels_, count, bias ? compute() : dtype_);
      multiply(sums, filters(weight), unfolded(first, count));
      const Tensor share = by_channels(first, count);
      if (!bias) return copy_elements(share, shaped(sums, share->sizes));
      ops::add_tensor(inner(), shaped(sums, share->sizes), shaped(bias, {bias->numel, 1, 1}),
                      whole(1), Target::out(share));
    });
  }

  void make_pixels(const Tensor& weight, const Tensor& bias) const {
    if (is_narrow()) return run_directly("convolve_transposed", pixels_, weight, bias);
    each_share([&](int64_t first, int64_t count) {
      const Tensor columns = new_matrices(depth(), count, compute());
      multiply(columns, turned(filters(weight)), window_rows(first, count));
      run_on_columns("fold", shape_.pixel_count, first, count, columns, bias);
    });
  }

  // Terms whose sum is the weight's gradient.
  Tensor correlate(Ints sizes) const {
    if (is_narrow()) {
      const int64_t area = checked_numel(sizes);
      sizes[0] = std::clamp<int64_t>(8 * queue_.card.processors / area, 1, images_);
      const Tensor terms = empty(sizes, compute(), pixels_->device);
      ConvolutionWork work = direct_work({}, {});
      work.terms = queue_.at(terms);
      queue_.launch({"windows", "correlate", dtype_},
                    {area, shape_.window_count > kThreads ? kThreads : 32, sizes[0]}, work);
      return terms;
    }
    const Tensor terms = empty(sizes, compute(), pixels_->device), total = filters(terms);
    each_share([&](int64_t first, int64_t count) {
      multiply(total, window_rows(first, count), turned(unfolded(first, count)),
               first > 0 ? total : Tensor());
    });
    return terms;
  }

 private:
  DType compute() const { return facts(dtype_).compute; }
  int64_t depth() const { return pixel_channels_ * shape_.tap_count; }
  bool is_narrow() const { return pixel_channels_ * window_channels_ <= kNarrowGroup; }

  ConvolutionWork direct_work(const Tensor& weight, const Tensor& bias) const {
    narrowed(groups_ * kNarrowGroup);
    return {shape_,
            images_,
            int32_t(groups_),
            int32_t(pixel_channels_),
            int32_t(window_channels_),
            queue_.at(pixels_),
            queue_.at(windows_),
            queue_.at(weight),
            queue_.at(bias),
            nullptr};
  }

  void run_directly(const char* name, const Tensor& result, const Tensor& weight,
                    const Tensor& bias) const {
    queue_.launch({"windows", name, dtype_}, Grid::covering(result->numel),
                  direct_work(weight, bias));
  }

  template <class Visit>
  void each_share(Visit visit) const {
    const int64_t bytes = checked_bytes(
        checked_numel({groups_, std::max(depth(), window_channels_), shape_.window_count}),
        compute());
    const int64_t share = divide_up(images_, divide_up(images_, divide_up(kColumnBytes, bytes)));
    for (int64_t first = 0; first < images_; first += share) {
      visit(first, std::min(share, images_ - first));
    }
  }

  Tensor filters(const Tensor& weight) const {
    return shaped(weight, {groups_, window_channels_, depth()});
  }
  Tensor new_matrices(int64_t rows, int64_t images, DType dtype) const {
    return empty({groups_, rows, images * shape_.window_count}, dtype, pixels_->device);
  }
  // Some images of the windows' side, as [channels, images, windows].
  Tensor by_channels(int64_t first, int64_t count) const {
    return ops::transpose_int(inner(), part_of(windows_, 0, first, count), 0, 1);
  }
  Tensor window_rows(int64_t first, int64_t count) const {
    return shaped(packed(by_channels(first, count)),
                  {groups_, window_channels_, count * shape_.window_count});
  }

  Tensor unfolded(int64_t first, int64_t count) const {
    Tensor columns = new_matrices(depth(), count, dtype_);
    run_on_columns("unfold", shape_.window_count, first, count, columns, {});
    return columns;
  }

  void run_on_columns(const char* name, int64_t per_plane, int64_t first, int64_t count,
                      const Tensor& columns, const Tensor& bias) const {
    const int64_t channels = groups_ * pixel_channels_;
    queue_.launch({"windows", name, dtype_}, Grid::covering(count * channels * per_plane),
                  ColumnsWork{shape_, count, channels,
                              queue_.at(pixels_, first * channels * shape_.pixel_count),
                              queue_.at(columns), queue_.at(bias)});
  }

  const Queue queue_;
  const DType dtype_;
  const Windows shape_;
  const int64_t groups_, images_, pixel_channels_, window_channels_;
  const Tensor pixels_, windows_;
};

template <class T>
Tensor uploaded(std::span<const T> items, DType dtype, Device device) {
  const Tensor host = empty({std::ssize(items)}, dtype);
  std::ranges::copy(items, host->data<T>());
  return moved_to(host, device);
}

}  // namespace

Tensor convolve(const Tensor& given_input, const Tensor& given_weight,
                const OptionalTensor& given_bias, const Ints& stride, const Ints& padding,
                const Ints& dilation, int64_t groups, bool transposed, const Ints& extent) {
  const DType dtype = given_input->dtype;
  const Tensor input = packed(given_input), weight = packed(given_weight, dtype);
  const Tensor bias = given_bias ? packed(given_bias, dtype) : given_bias;
  Ints sizes{input->sizes[0], transposed ? weight->sizes[1] * groups : weight->sizes[0]};
  sizes.append(extent.data(), extent.size());
  Tensor result = empty(sizes, dtype, input->device);
  if (result->numel == 0 || weight->numel == 0) return zeroed(result);
  const Convolution convolution(transposed ? result : input, transposed ? input : result,
                                weight->sizes, stride, padding, dilation, groups);
  transposed ? convolution.make_pixels(weight, bias) : convolution.make_windows(weight, bias);
  return result;
}

Tensor correlate(const Tensor& input, const Tensor& output_grad, const Ints& stride,
                 const Ints& padding, const Ints& dilation, int64_t groups, const Ints& kernel) {
  Ints sizes{1, output_grad->sizes[1], input->sizes[1] / groups};
  sizes.append(kernel.data(), kernel.size());
  if (checked_numel(sizes) == 0 || output_grad->numel == 0) {
    return zeroed(empty(sizes, input->dtype, input->device));
  }
  const Convolution convolution(packed(input), packed(output_grad, input->dtype), kernel, stride,
                                padding, dilation, groups);
  Tensor terms = convolution.correlate(sizes);
  if (terms->sizes[0] > 1) terms = ops::sum_dim_intlist(inner(), terms, Ints{0}, true, {});
  return packed(terms, input->dtype);
}

Tensors window_maxima(const Tensor& self, const Ints& kernel, const Ints& stride,
                      const Ints& padding, const Ints& dilation, const Ints& extent) {
  const Queue queue(self->device);
  const Tensor source = packed(self);
  const Windows shape = windows_of(2, self->sizes, extent, kernel, stride, padding, dilation);
  Ints sizes = self->sizes;
  std::ranges::copy(extent, sizes.end() - 2);
  const Tensor values = empty(sizes, self->dtype, self->device);
  const Tensor indices = empty_as(*values, DType::int64);
  queue.launch({"windows", "maxima", self->dtype}, Grid::covering(values->numel),
               MaximaWork{shape, values->numel / shape.window_count, queue.at(source),
                          queue.at(values), queue.at(indices)});
  return {values, indices};
}

Tensor scatter_in_planes(const Tensor& values, const Tensor& indices, const Ints& shape) {
  const Tensor result = zeroed(empty(shape, values->dtype, values->device));
  if (result->numel == 0) return result;
  const int64_t area = shape[shape.size() - 2] * shape.back(), planes = result->numel / area;
  const int64_t count = values->numel / planes;
  put(*packed(values), *result, {packed(indices, DType::int64), area, 1, false},
      {{planes, count, area, count}, {count, 1, 0, 1}}, Combine::add);
  return result;
}

void mix(const Tensor& result, const Tensor& source, int64_t dim, std::span<const int64_t> starts,
         std::span<const int64_t> places, std::span<const double> weights) {
  const Queue queue(source->device);
  const Tensor table[] = {uploaded(starts, DType::int64, source->device),
                          uploaded(places, DType::int64, source->device),
                          uploaded(weights, DType::float64, source->device)};
  queue.launch({"windows", "mix", source->dtype}, Grid::covering(result->numel),
               MixWork{result->numel, row_major_strides(result->sizes)[dim], source->sizes[dim],
                       result->sizes[dim], queue.at(table[0]), queue.at(table[1]),
                       queue.at(table[2]), queue.at(source), queue.at(result)});
}

}  // namespace rush::cuda
