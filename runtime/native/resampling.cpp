#include "native/resampling.h"

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "cuda/layers.h"
#include "native/layer_support.h"

namespace rush::native {
namespace {

struct Table {
  Table(int64_t source, int64_t target, int64_t most_taps, bool merges = true)
      : source(source),
        taps(merges ? std::min(most_taps, source) : most_taps),
        merges(merges),
        places(zeroed(empty({target, taps}, DType::int64))),
        weights(zeroed(empty({target, taps}, DType::float64))) {}

  // A row's places rise by one from `first`. One outside the source stands for the nearest inside.
  void add(int64_t row, int64_t first, int64_t place, double weight) {
    const auto inside = [&](int64_t at) { return std::clamp<int64_t>(at, 0, source - 1); };
    const int64_t slot = row * taps + (merges ? inside(place) - inside(first) : place - first);
    places->data<int64_t>()[slot] = inside(place);
    weights->data<double>()[slot] += weight;
  }

  int64_t source, taps;
  bool merges;  // Whether taps that read one place become one.
  Tensor places, weights;
};

template <class Real>
Real cubic(Real distance, Real a) {
  if (distance < 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a : 0;
}

template <class Real>
Table antialiased(int64_t source, int64_t target, Real step, bool is_cubic) {
  const Real stretch = std::max<Real>(step, 1), reach = (is_cubic ? 2 : 1) * stretch;
  Table table(source, target, int64_t(std::min<double>(source, 2 * std::ceil(reach) + 2)));
  for (int64_t row = 0; row < target; ++row) {
    const Real centre = step * (row + 0.5);
    const auto bound = [&](double at) { return int64_t(std::clamp<double>(at, 0, source)); };
    const int64_t first = bound(centre - reach + 0.5);
    const int64_t end = std::min(bound(centre + reach + 0.5), first + table.taps);
    const auto weight = [&](int64_t at) {
      const Real distance = std::abs((at - centre + 0.5) * (1 / stretch));
      return is_cubic ? cubic<Real>(distance, -0.5) : std::max<Real>(1 - distance, 0);
    };
    Real total = 0;
    for (int64_t at = first; at < end; ++at) total += weight(at);
    for (int64_t at = first; at < end && total != 0; ++at)
      table.add(row, first, at, weight(at) / total);
  }
  return table;
}

template <class Real>
Table interpolated(int64_t source, int64_t target, bool is_cubic, bool align_corners,
                   bool antialias, std::optional<double> scale, bool merges) {
  Real step = scale && *scale > 0 ? Real(1 / *scale) : Real(source) / target;
  if (align_corners) step = target > 1 ? Real(source - 1) / (target - 1) : 0;
  if (antialias) return antialiased(source, target, step, is_cubic);
  Table table(source, target, is_cubic ? 4 : 2, merges);
  for (int64_t row = 0; row < target; ++row) {
    Real position = align_corners ? step * row : std::fma(step, row + Real(0.5), Real(-0.5));
    if (!is_cubic) position = source == target ? row : std::max<Real>(position, 0);
    const auto left = int64_t(std::min<double>(std::floor(position), source - 1));
    const Real past = std::clamp<Real>(position - left, 0, 1);
    if (is_cubic) {
      for (int tap = -1; tap < 3; ++tap)
        table.add(row, left - 1, left + tap, cubic<Real>(std::abs(past - tap), -0.75));
    } else {
      table.add(row, left, left, 1 - past);
      table.add(row, left, left + 1, past);
    }
  }
  return table;
}

// Gives the weights as many binary places as let the largest fit in 16 bits.
void to_fixed_point(const Table& table) {
  const std::span weights(table.weights->data<double>(), table.weights->numel);
  const double largest = std::ranges::max(weights);
  double unit = 1;
  while (unit < (1 << 22) && largest * 2 * unit + 0.5 < (1 << 15)) unit *= 2;
  for (double& weight : weights) weight = std::round(weight * unit) / unit;
}

Table nearest(int64_t source, int64_t target, bool is_exact, std::optional<double> scale) {
  Table table(source, target, 1);
  const float step = scale && *scale > 0 ? float(1 / *scale) : float(source) / target;
  for (int64_t row = 0; row < target; ++row) {
    const float position = is_exact ? float((row + 0.5) * step) : row * step;
    const auto place = int64_t(std::min<double>(position, source));
    table.add(row, place, place, 1);
  }
  return table;
}

Table areas(int64_t source, int64_t target) {
  Table table(source, target, source / std::max<int64_t>(target, 1) + 2);
  for (int64_t row = 0; row < target; ++row) {
    const int64_t first = row * source / target, end = divide_up((row + 1) * source, target);
    for (int64_t at = first; at < end; ++at) table.add(row, first, at, 1.0 / (end - first));
  }
  return table;
}

// OpenCV's INTER_AREA where no side grows: the mean over the interval that each result covers.
Table make_box_table(int64_t source, int64_t target, double step) {
  Table table(source, target, int64_t(std::min<double>(source, std::ceil(step) + 1)));
  for (int64_t row = 0; row < target; ++row) {
    const double begin = std::min<double>(row * step, source - 1);
    const double end = std::min<double>(begin + step, source);
    const auto first = int64_t(begin);
    for (int64_t index = first; index < end && index < first + table.taps; ++index) {
      const double overlap = std::min<double>(index + 1, end) - std::max<double>(index, begin);
      if (overlap > 1e-3) table.add(row, first, index, overlap / (end - begin));
    }
  }
  return table;
}

// The same where a side grows: only a result that spans two elements blends them.
Table make_box_linear_table(int64_t source, int64_t target, double scale) {
  Table table(source, target, 2);
  for (int64_t row = 0; row < target; ++row) {
    const auto left = int64_t(std::min<double>(row * (1 / scale), source));
    const double excess = std::max(row + 1 - (left + 1) * scale, 0.0);
    const double fraction = excess - std::floor(excess);
    table.add(row, left, left, 1 - fraction);
    table.add(row, left, left + 1, fraction);
  }
  return table;
}

// A table's terms, grouped by the result that they go to.
struct Terms {
  Terms(const Tensor& table_places, const Tensor& table_weights, int64_t length, bool transposed)
      : starts(length + 1), places(table_places->numel), weights(table_places->numel) {
    const auto each_term = [&](auto visit) {
      const int64_t* place = table_places->data<int64_t>();
      const double* weight = table_weights->data<double>();
      for (int64_t row = 0; row < table_places->sizes[0]; ++row)
        for (int64_t tap = 0; tap < table_places->sizes[1]; ++tap, ++place, ++weight)
          if (*weight != 0) transposed ? visit(*place, row, *weight) : visit(row, *place, *weight);
    };
    each_term([&](int64_t to, int64_t, double) { ++starts[to + 1]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<int64_t> next = starts;
    each_term([&](int64_t to, int64_t from, double weight) {
      places[next[to]] = from;
      weights[next[to]++] = weight;
    });
  }

  std::vector<int64_t> starts, places;
  std::vector<double> weights;
};

}  // namespace

Tensor apply_table(const Tensor& self, int64_t dim, const Tensor& places, const Tensor& weights,
                   int64_t length, bool transposed) {
  const rush_window_kernels& kernels = window_kernels(self->dtype);
  const Tensor source = packed(self);
  Ints sizes = self->sizes;
  const int64_t before = std::exchange(sizes[dim], length), size = item_size(self->dtype);
  const Tensor result = empty(sizes, self->dtype, self->device);
  if (result->numel == 0 || self->numel == 0) return zeroed(result);
  const Terms terms(places, weights, length, transposed);
  if (is_card(self->device)) {
    cuda::mix(result, source, dim, terms.starts, terms.places, terms.weights);
    return result;
  }
  const rush_mixture mixture{terms.starts.data(), terms.places.data(), terms.weights.data()};
  const int64_t inner =
      std::accumulate(sizes.begin() + dim + 1, sizes.end(), int64_t{1}, std::multiplies());
  const int64_t outer = result->numel / (length * inner), lanes = kernels.lanes;
  if (inner > 1 || outer == 1) {
    parallel_for(outer * length, grain_for(2 * inner + 16), [&](int64_t begin, int64_t end) {
      for (int64_t item = begin / length; item * length < end; ++item) {
        kernels.mix(&mixture, std::max<int64_t>(begin - item * length, 0),
                    std::min(end - item * length, length), inner,
                    element(result, item * length * inner), element(source, item * before * inner));
      }
    });
    return result;
  }
  // Along the last dimension, lines are turned so that each fills a lane.
  const int64_t width = before + length <= 256 ? 4 * lanes : lanes;
  parallel_for(divide_up(outer, width), grain_for((before + length) * width),
               [&](int64_t begin, int64_t end) {
                 const Scratch from(before * width * size), to(length * width * size);
                 for (int64_t first = begin * width; first < std::min(outer, end * width);
                      first += width) {
                   const int64_t lines = std::min(width, outer - first);
                   copy_matrix(before, lines, size, {from.get(), 0, lines, 1},
                               {element(source, first * before), 0, 1, before});
                   kernels.mix(&mixture, 0, length, lines, to.get(), from.get());
                   copy_matrix(lines, length, size, {element(result, first * length), 0, length, 1},
                               {to.get(), 0, 1, lines});
                 }
               });
  return result;
}

Tensors pooling_table(int64_t source, int64_t target, int64_t kernel, int64_t stride,
                      int64_t padding, bool includes_padding) {
  Table table(source, target, kernel);
  for (int64_t row = 0; row < target; ++row) {
    const int64_t start = row * stride - padding, stop = std::min(start + kernel, source + padding);
    const int64_t first = std::max<int64_t>(start, 0), end = std::min(stop, source);
    const int64_t count = includes_padding ? stop - start : end - first;
    for (int64_t at = first; at < end; ++at) table.add(row, first, at, 1.0 / count);
  }
  return {table.places, table.weights};
}

Tensors interpolation_table(int64_t source, int64_t target, std::string_view filter,
                            bool align_corners, bool antialias, std::optional<double> scale,
                            DType dtype) {
  const auto smooth = dtype == DType::float32 ? interpolated<float> : interpolated<double>;
  const bool is_nearest = filter.starts_with("nearest");
  const double ratio = scale && *scale > 0 ? *scale : double(target) / source;
  const Table table = filter == "area"                ? areas(source, target)
                      : filter == "inter-area"        ? make_box_table(source, target, 1 / ratio)
                      : filter == "inter-area-linear" ? make_box_linear_table(source, target, ratio)
                      : is_nearest ? nearest(source, target, filter != "nearest", scale)
                                   : smooth(source, target, filter == "cubic", align_corners,
                                            antialias, scale, dtype == DType::uint8);
  if (dtype == DType::uint8) to_fixed_point(table);
  return {table.places, table.weights};
}

}  // namespace rush::native
