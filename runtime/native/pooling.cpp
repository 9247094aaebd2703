#include "native/pooling.h"

#include <vector>

#include "cuda/layers.h"
#include "native/layer_support.h"

namespace rush::native {
namespace {

DType index_dtype(DType dtype) { return dtype == DType::float32 ? DType::int32 : DType::int64; }

std::vector<rush_window_span> spans(int64_t source, int64_t count, int64_t kernel, int64_t stride,
                                    int64_t padding, int64_t dilation) {
  std::vector<rush_window_span> result(count);
  for (int64_t i = 0; i < count; ++i) {
    int64_t first = i * stride - padding;
    const int64_t end = std::min(source, first + (kernel - 1) * dilation + 1);
    if (first < 0) first += round_up(-first, dilation);
    // A dilated window can miss the plane. Its index must still lie inside.
    result[i] = first < end ? rush_window_span{first, divide_up(end - first, dilation)}
                            : rush_window_span{0, 0};
  }
  return result;
}

}  // namespace

Tensors window_maxima(const Tensor& self, const Ints& kernel, const Ints& stride,
                      const Ints& padding, const Ints& dilation, const Ints& extent) {
  if (goes_to_card(self, window_kernels))
    return cuda::window_maxima(self, kernel, stride, padding, dilation, extent);
  const rush_window_kernels& kernels = window_kernels(self->dtype);

  const int64_t rank = self->rank(), height = self->sizes[rank - 2], width = self->sizes.back();
  const int64_t area = height * width, count = extent[0] * extent[1], size = item_size(self->dtype);
  if (area > INT32_MAX) fail(RUSH_RUNTIME_ERROR, "a plane of ", area, " elements is too large");
  Ints sizes = self->sizes;
  sizes[rank - 2] = extent[0], sizes[rank - 1] = extent[1];
  const int64_t channels = rank == 4 ? sizes[1] : 1, lanes = kernels.lanes;
  const bool is_by_pixels = rank == 4 && channels % lanes == 0 && !self->has_bits() &&
                            self->strides[1] == 1 && self->strides[3] == channels &&
                            self->strides[2] == width * channels;
  const auto make = [&](DType dtype) {
    if (!is_by_pixels) return empty(sizes, dtype, self->device);
    return empty_strided(sizes, {count * channels, 1, extent[1] * channels, channels}, dtype,
                         self->device);
  };
  Tensors results{make(self->dtype), make(index_dtype(self->dtype))};
  if (results[0]->numel == 0) return results;

  const auto rows = spans(height, extent[0], kernel[0], stride[0], padding[0], dilation[0]);
  const auto columns = spans(width, extent[1], kernel[1], stride[1], padding[1], dilation[1]);
  if (is_by_pixels) {
    const int64_t line = extent[1] * channels;
    parallel_for(sizes[0] * extent[0], grain_for(line), [&](int64_t row, int64_t end) {
      for (; row < end; ++row) {
        for (int64_t first = 0; first < channels; first += lanes) {
          const rush_window_maxima work{1,
                                        extent[1],
                                        &rows[row % extent[0]],
                                        columns.data(),
                                        width,
                                        dilation[0],
                                        dilation[1],
                                        element(self, row / extent[0] * self->strides[0] + first),
                                        element(results[0], row * line + first),
                                        element(results[1], row * line + first),
                                        channels};
          kernels.maxima(&work);
        }
      }
    });
    return results;
  }
  const Tensor source = packed(self);
  const int64_t planes = self->numel / area;
  parallel_for(divide_up(planes, lanes), grain_for(area * lanes), [&](int64_t begin, int64_t end) {
    const Scratch staged(area * lanes * size), found(2 * count * lanes * size);
    char* outputs[] = {found.get(), found.get() + count * lanes * size};
    const rush_window_maxima work{extent[0],  extent[1],   rows.data(), columns.data(),
                                  width,      dilation[0], dilation[1], staged.get(),
                                  outputs[0], outputs[1],  lanes};
    for (int64_t first = begin * lanes; first < std::min(planes, end * lanes); first += lanes) {
      const int64_t taken = std::min(lanes, planes - first);
      copy_matrix(area, taken, size, {staged.get(), 0, lanes, 1},
                  {element(source, first * area), 0, 1, area});
      kernels.maxima(&work);
      for (int i : {0, 1})
        copy_matrix(taken, count, size, {element(results[i], first * count), 0, count, 1},
                    {outputs[i], 0, 1, lanes});
    }
  });
  return results;
}

Tensor scatter_in_planes(const Tensor& given, const Tensor& indices, const Ints& shape) {
  if (goes_to_card(given, window_kernels)) return cuda::scatter_in_planes(given, indices, shape);
  const rush_window_kernels& kernels = window_kernels(given->dtype);
  const Tensor values = packed(given), places = packed(indices, index_dtype(given->dtype));
  const Tensor result = empty(shape, values->dtype, values->device);
  if (result->numel == 0) return result;
  const int64_t area = shape[shape.size() - 2] * shape.back(), planes = result->numel / area;
  const int64_t count = values->numel / planes;
  parallel_for(planes, grain_for(area), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i)
      kernels.scatter(area, element(result, i * area), count, element(values, i * count),
                      element(places, i * count));
  });
  return result;
}

}  // namespace rush::native
