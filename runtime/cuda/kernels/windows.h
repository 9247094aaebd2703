// Convolution, pooling and resampling, on contiguous images of three spatial dimensions.
#pragma once

#include "cuda/kernels/typed.h"

namespace rush::cuda {

// Tap t of window w lies on pixel w * stride - padding + t * dilation.
struct Windows {
  int32_t pixels[3], windows[3], taps[3], stride[3], padding[3], dilation[3];
  int32_t pixel_count, window_count, tap_count;
};

// The columns are [channels, taps, images, windows].
struct ColumnsWork {
  Windows shape;
  int64_t images, channels;
  Stored* pixels;
  void* columns;  // Stored when they are written, and Compute when they are read.
  const Stored* bias;
};

// The weight is [groups * window_channels, pixel_channels, taps].
struct ConvolutionWork {
  Windows shape;
  int64_t images;
  int32_t groups, pixel_channels, window_channels;  // The last two count within a group.
  Stored *pixels, *windows;
  const Stored *weight, *bias;
  Compute* terms;
};

struct MaximaWork {
  Windows shape;
  int64_t planes;
  const Stored* pixels;
  Stored* values;
  int64_t* indices;
};

// The terms of result r are those from starts[r] up to starts[r + 1].
struct MixWork {
  int64_t count, inner, source_length, length;
  const int64_t *starts, *places;
  const double* weights;
  const Stored* source;
  Stored* result;
};

#ifdef __CUDACC_RTC__
struct Point {
  RUSH_METHOD Point(uint32_t index, const int32_t* sizes)
      : z(index / sizes[2] / sizes[1]), y(index / sizes[2] % sizes[1]), x(index % sizes[2]) {}
  const int z, y, x;
};

// Splits a thread's number as [outer, middle, inner], in 32 bits where it can.
struct Place {
  RUSH_METHOD Place(int64_t middles, int64_t inners) {
    const int64_t i = thread_number();
    const bool is_small = (i | middles | inners) >> 32 == 0;
    const int64_t rest = is_small ? uint32_t(i) / uint32_t(inners) : i / inners;
    outer = is_small ? uint32_t(rest) / uint32_t(middles) : rest / middles;
    middle = rest - outer * middles;
    inner = i - rest * inners;
  }
  int64_t outer, middle, inner;
};

// Calls visit(tap, pixel) for each tap of a window. The pixel is -1 in the padding.
template <class Visit>
RUSH_INLINE void each_tap(const Windows& s, int window, Visit visit) {
  const Point at(window, s.windows);
  const auto pixel_on = [&](int d, int w, int t) {
    return w * s.stride[d] - s.padding[d] + t * s.dilation[d];
  };
  const auto is_inside = [&](int d, int pixel) { return uint32_t(pixel) < uint32_t(s.pixels[d]); };
  int tap = 0;
  for (int k = 0; k < s.taps[0]; ++k) {
    for (int j = 0; j < s.taps[1]; ++j) {
      const int z = pixel_on(0, at.z, k), y = pixel_on(1, at.y, j);
      for (int i = 0; i < s.taps[2]; ++i, ++tap) {
        const int x = pixel_on(2, at.x, i);
        const bool is_pixel = is_inside(0, z) && is_inside(1, y) && is_inside(2, x);
        visit(tap, is_pixel ? (z * s.pixels[1] + y) * s.pixels[2] + x : -1);
      }
    }
  }
}

// Calls visit(tap, window) for each tap that lies on a pixel.
template <class Visit>
RUSH_INLINE void each_cover(const Windows& s, int pixel, Visit visit) {
  const Point at(pixel, s.pixels);
  const auto window_on = [&](int d, int p, int t) {
    const int reach = p + s.padding[d] - t * s.dilation[d];
    const int window = s.stride[d] == 1 ? reach : reach / s.stride[d];
    return window * s.stride[d] == reach && window < s.windows[d] ? window : -1;
  };
  for (int k = 0; k < s.taps[0]; ++k) {
    const int z = window_on(0, at.z, k);
    for (int j = 0; z >= 0 && j < s.taps[1]; ++j) {
      const int y = window_on(1, at.y, j);
      for (int i = 0; y >= 0 && i < s.taps[2]; ++i) {
        const int x = window_on(2, at.x, i);
        if (x < 0) continue;
        visit((k * s.taps[1] + j) * s.taps[2] + i, (z * s.windows[1] + y) * s.windows[2] + x);
      }
    }
  }
}

RUSH_INLINE void unfold(const ColumnsWork& work) {
  const Windows& s = work.shape;
  const Place at(work.images, s.window_count);
  if (at.outer >= work.channels) return;
  const int64_t row = work.images * s.window_count;
  const Stored* plane = work.pixels + (at.middle * work.channels + at.outer) * s.pixel_count;
  Stored* column = static_cast<Stored*>(work.columns) + at.outer * s.tap_count * row +
                   at.middle * s.window_count + at.inner;
  each_tap(s, at.inner,
           [&](int tap, int pixel) { column[tap * row] = pixel < 0 ? Stored(0) : plane[pixel]; });
}

RUSH_INLINE void fold(const ColumnsWork& work) {
  const Windows& s = work.shape;
  const Place at(work.channels, s.pixel_count);
  if (at.outer >= work.images) return;
  const int64_t row = work.images * s.window_count;
  const Compute* rows = static_cast<const Compute*>(work.columns) + at.middle * s.tap_count * row +
                        at.outer * s.window_count;
  Compute total = work.bias ? Compute(work.bias[at.middle]) : 0;
  each_cover(s, at.inner, [&](int tap, int window) { total += rows[tap * row + window]; });
  work.pixels[thread_number()] = total;
}

// The three forms again with no columns, for groups too narrow for a matrix product.
RUSH_INLINE void convolve(const ConvolutionWork& work) {
  const Windows& s = work.shape;
  const Place at(work.groups * work.window_channels, s.window_count);
  if (at.outer >= work.images) return;
  const int64_t group = at.outer * work.groups + int(at.middle) / work.window_channels;
  const Stored* planes = work.pixels + group * work.pixel_channels * s.pixel_count;
  const Stored* weights = work.weight + at.middle * work.pixel_channels * s.tap_count;
  Compute total = work.bias ? Compute(work.bias[at.middle]) : 0;
  each_tap(s, at.inner, [&](int tap, int pixel) {
    for (int64_t c = 0; c < work.pixel_channels; ++c) {
      const Compute value = pixel < 0 ? 0 : Compute(planes[c * s.pixel_count + pixel]);
      total += value * Compute(weights[c * s.tap_count + tap]);
    }
  });
  work.windows[thread_number()] = total;
}

RUSH_INLINE void convolve_transposed(const ConvolutionWork& work) {
  const Windows& s = work.shape;
  const Place at(work.groups * work.pixel_channels, s.pixel_count);
  if (at.outer >= work.images) return;
  const int64_t group = int(at.middle) / work.pixel_channels;
  const int64_t filter = int64_t(work.pixel_channels) * s.tap_count;
  const Stored* planes =
      work.windows + (at.outer * work.groups + group) * work.window_channels * s.window_count;
  const Stored* weights = work.weight + group * work.window_channels * filter +
                          (at.middle - group * work.pixel_channels) * s.tap_count;
  Compute total = work.bias ? Compute(work.bias[at.middle]) : 0;
  each_cover(s, at.inner, [&](int tap, int window) {
    for (int64_t c = 0; c < work.window_channels; ++c) {
      total += Compute(planes[c * s.window_count + window]) * Compute(weights[c * filter + tap]);
    }
  });
  work.pixels[thread_number()] = total;
}

// A block for each element of the weight along x, and for each share of the images along y.
RUSH_INLINE void correlate(const ConvolutionWork& work) {
  const Windows& s = work.shape;
  const Point tap(blockIdx.x % s.tap_count, s.taps);
  const int channel = blockIdx.x / s.tap_count % work.pixel_channels;
  const int filter = blockIdx.x / s.tap_count / work.pixel_channels;
  const auto pixel_on = [&](int d, int w, int t) {
    return uint32_t(w * s.stride[d] - s.padding[d] + t * s.dilation[d]);
  };
  const int64_t pixel_planes = int64_t(work.groups) * work.pixel_channels;
  const int64_t window_planes = int64_t(work.groups) * work.window_channels;
  const int64_t plane = filter / work.window_channels * work.pixel_channels + channel;
  Compute total = 0;
  for (int window = threadIdx.x; window < s.window_count; window += blockDim.x) {
    const Point at(window, s.windows);
    const uint32_t z = pixel_on(0, at.z, tap.z), y = pixel_on(1, at.y, tap.y),
                   x = pixel_on(2, at.x, tap.x);
    if (z >= s.pixels[0] || y >= s.pixels[1] || x >= s.pixels[2]) continue;
    const int pixel = (z * s.pixels[1] + y) * s.pixels[2] + x;
    for (int64_t image = blockIdx.y; image < work.images; image += gridDim.y) {
      total += Compute(work.pixels[(image * pixel_planes + plane) * s.pixel_count + pixel]) *
               Compute(work.windows[(image * window_planes + filter) * s.window_count + window]);
    }
  }
  total = Team(blockDim.x).fold(total, [](Compute a, Compute b) { return a + b; });
  if (threadIdx.x == 0) work.terms[int64_t(blockIdx.y) * gridDim.x + blockIdx.x] = total;
}

RUSH_INLINE void maxima(const MaximaWork& work) {
  const Windows& s = work.shape;
  const Place at(1, s.window_count);
  if (at.outer >= work.planes) return;
  const Stored* plane = work.pixels + at.outer * s.pixel_count;
  Compute best = kIsFloating<Stored> ? Compute(-RUSH_INFINITY) : Compute(rush_lowest_i64());
  int place = -1;
  each_tap(s, at.inner, [&](int, int pixel) {
    if (pixel < 0) return;
    const Compute value = plane[pixel];
    if (value > best || value != value || place < 0) best = value, place = pixel;
  });
  work.values[thread_number()] = best;
  work.indices[thread_number()] = greatest(place, 0);
}

RUSH_INLINE void mix(const MixWork& work) {
  if (thread_number() >= work.count) return;
  const Place at(work.length, work.inner);
  const Stored* line = work.source + at.outer * work.source_length * work.inner + at.inner;
  Compute total = 0;
  for (int64_t term = work.starts[at.middle]; term < work.starts[at.middle + 1]; ++term) {
    total += Compute(work.weights[term]) * Compute(line[work.places[term] * work.inner]);
  }
  work.result[thread_number()] = total;
}
#endif

}  // namespace rush::cuda
