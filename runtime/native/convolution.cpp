// Each form is a matrix product whose left operand is never built. Images are copied, with their
// padding, to a stage where an element lies at its window's origin plus its tap's offset. The
// vectors run along the output channels, so strides, dilations and small images waste no lanes.
#include "native/convolution.h"

#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "core/geometry.h"
#include "cuda/layers.h"
#include "native/layer_support.h"

namespace rush::native {
namespace {

using Offsets = std::vector<int64_t>;
using Triple = std::array<int64_t, 3>;

constexpr int64_t kDepth = 768;   // The most terms that the kernel adds in a row.
constexpr int64_t kPixels = 192;  // About how many rows it takes at once.

// The last `rank` items, as three.
Triple spatial(const Ints& values, int64_t rank, int64_t missing) {
  Triple result{missing, missing, missing};
  std::copy(values.end() - rank, values.end(), result.end() - rank);
  return result;
}

struct Tap {
  int64_t index, offset;
};

// A transposed convolution with a stride uses different taps at different positions: its phases.
struct Axis {
  Axis(int64_t target, int64_t kernel, int64_t stride, int64_t padding, int64_t dilation,
       bool transposed)
      : phases(transposed ? std::min(stride, target) : 1), origins(target) {
    int64_t least = 0, most = 0;
    for (size_t phase = 0; phase < phases.size(); ++phase) {
      for (int64_t tap = 0; tap < kernel; ++tap) {
        int64_t offset = tap * dilation;
        if (transposed) {
          offset = (int64_t(phase) + padding) % stride - offset;
          if (offset % stride != 0) continue;
          offset /= stride;
        }
        phases[phase].push_back({tap, offset});
        least = std::min(least, offset), most = std::max(most, offset);
      }
    }
    for (int64_t at = 0; at < target; ++at)
      origins[at] = transposed ? (at + padding) / stride : at * stride - padding;
    first = origins.front() + least;
    length = origins.back() + most - first + 1;
  }

  std::vector<std::vector<Tap>> phases;
  Offsets origins;
  int64_t first, length;  // The source positions that are read.
};

struct Shape {
  Triple target, kernel, stride, padding, dilation;
  bool transposed;

  Axis axis(int d) const {
    return {target[d], kernel[d], stride[d], padding[d], dilation[d], transposed};
  }
};

// Where everything lies on the stage.
struct Plan {
  Plan(const Shape& shape, int64_t batch, int64_t staged_channels, bool channels_last)
      : axes{shape.axis(0), shape.axis(1), shape.axis(2)},
        pixels(shape.target[0] * shape.target[1] * shape.target[2]) {
    image_size = checked_numel({staged_channels, axes[0].length, axes[1].length, axes[2].length});
    channel_stride = channels_last ? 1 : image_size / staged_channels;
    strides[2] = channels_last ? staged_channels : 1;
    for (int d : {1, 0}) strides[d] = strides[d + 1] * axes[d + 1].length;
    // Small images go several at a time, to make the most of each pass over the weights.
    images = std::clamp<int64_t>(kPixels / pixels, 1, divide_up(batch, 2));
    while (batch % images != 0) --images;

    for (const auto& planes : axes[0].phases)
      for (const auto& rows : axes[1].phases)
        for (const auto& columns : axes[2].phases) {
          auto& taps = phases.emplace_back();
          for (const Tap& z : planes)
            for (const Tap& y : rows)
              for (const Tap& x : columns)
                taps.push_back(
                    {(z.index * shape.kernel[1] + y.index) * shape.kernel[2] + x.index,
                     z.offset * strides[0] + y.offset * strides[1] + x.offset * strides[2]});
        }
    origins.reserve(images * pixels);
    for (int64_t image = 0; image < images; ++image)
      for (int64_t z : axes[0].origins)
        for (int64_t y : axes[1].origins)
          for (int64_t x : axes[2].origins)
            origins.push_back(image * image_size + position(z, y, x));
  }

  int64_t position(int64_t z, int64_t y, int64_t x) const {
    return (z - axes[0].first) * strides[0] + (y - axes[1].first) * strides[1] +
           (x - axes[2].first) * strides[2];
  }

  // The phase of each item of `origins`.
  Offsets pixel_phases() const {
    Offsets result;
    result.reserve(origins.size());
    const size_t planes = axes[0].phases.size(), rows = axes[1].phases.size(),
                 columns = axes[2].phases.size();
    for (int64_t image = 0; image < images; ++image)
      for (size_t z = 0; z < axes[0].origins.size(); ++z)
        for (size_t y = 0; y < axes[1].origins.size(); ++y) {
          const size_t line = (z % planes * rows + y % rows) * columns;
          for (size_t x = 0, phase = 0; x < axes[2].origins.size(); ++x) {
            result.push_back(line + phase);
            if (++phase == columns) phase = 0;
          }
        }
    return result;
  }

  // The offset of each tap of each channel, phase after phase.
  Offsets steps(int64_t channels) const {
    Offsets result;
    for (const auto& taps : phases)
      for (int64_t channel = 0; channel < channels; ++channel)
        for (const Tap& tap : taps) result.push_back(channel * channel_stride + tap.offset);
    return result;
  }

  std::array<Axis, 3> axes;
  int64_t pixels, images, image_size, channel_stride;
  Triple strides;
  std::vector<std::vector<Tap>> phases;
  Offsets origins;
};

class Stage {
 public:
  Stage(const Plan& plan, const Tensor& source)
      : plan_(plan),
        source_(source),
        size_(item_size(source->dtype)),
        memory_(checked_bytes(plan.images * plan.image_size, source->dtype)) {
    std::memset(memory_.get(), 0, plan.images * plan.image_size * size_);
  }

  void load(int64_t first_image, int64_t first_channel, int64_t channels) const {
    const int64_t rank = source_->rank() - 2, channel_stride = source_->strides[1];
    const Triple sizes = spatial(source_->sizes, rank, 1),
                 steps = spatial(source_->strides, rank, 0);
    Triple low, count;
    for (int d = 0; d < 3; ++d) {
      const Axis& axis = plan_.axes[d];
      low[d] = std::max<int64_t>(axis.first, 0);
      count[d] = std::min(axis.first + axis.length, sizes[d]) - low[d];
      if (count[d] <= 0) return;
    }
    const bool by_channel = plan_.channel_stride != 1 && steps[2] == 1 && count[1] > 1;
    for (int64_t image = 0; image < plan_.images; ++image) {
      for (int64_t z = low[0]; z < low[0] + count[0]; ++z) {
        char* to = at(image * plan_.image_size + plan_.position(z, low[1], low[2]));
        char* from = element(source_, (first_image + image) * source_->strides[0] +
                                          first_channel * channel_stride + z * steps[0] +
                                          low[1] * steps[1] + low[2] * steps[2]);
        parallel_for(by_channel ? channels : 0, grain_for(count[1] * count[2] / 4),
                     [&](int64_t channel, int64_t end) {
                       for (; channel < end; ++channel) {
                         copy_matrix(
                             count[1], count[2], size_,
                             {to + channel * plan_.channel_stride * size_, 0, plan_.strides[1], 1},
                             {from + channel * channel_stride * size_, 0, steps[1], 1});
                       }
                     });
        for (int64_t y = 0; !by_channel && y < count[1]; ++y) {
          copy_matrix(
              channels, count[2], size_,
              {to + y * plan_.strides[1] * size_, 0, plan_.channel_stride, plan_.strides[2]},
              {from + y * steps[1] * size_, 0, channel_stride, steps[2]});
        }
      }
    }
  }

  char* at(int64_t index) const { return memory_.get() + index * size_; }

 private:
  const Plan& plan_;
  const Tensor& source_;
  int64_t size_;
  Scratch memory_;
};

// The output channels, cut into panels as wide as the kernel's tile. Where each channel is its own
// group, they count as one group whose lanes read different inputs.
struct Channels {
  struct Panel {
    int64_t first, count, width, first_input;
  };

  Channels(const rush_window_kernels& kernels, int64_t all_inputs, int64_t all_outputs,
           int64_t groups)
      : is_lanewise(groups > 1 && all_inputs == groups && all_outputs == groups),
        inputs(all_inputs / groups),
        outputs(is_lanewise ? groups : all_outputs / groups),
        lanes(kernels.lanes),
        width(round_up(even_piece(outputs, kernels.most_vectors * lanes, lanes), lanes)),
        per_group(divide_up(outputs, width)),
        panels(per_group * (is_lanewise ? 1 : groups)) {}

  Panel panel(int64_t index) const {
    const int64_t group = index / per_group, within = index % per_group * width;
    const int64_t count = std::min(width, outputs - within);
    return {group * outputs + within, count, round_up(count, lanes),
            is_lanewise ? within : group * inputs};
  }

  bool is_lanewise;
  int64_t inputs, outputs, lanes, width, per_group, panels;
};

// Calls move(image, pixel, count, done) for each image's part of a range of rows.
template <class Move>
void each_image_part(int64_t begin, int64_t end, int64_t pixels, Move move) {
  for (int64_t at = begin, count; at < end; at += count) {
    count = std::min(end - at, pixels - at % pixels);
    move(at / pixels, at % pixels, count, at - begin);
  }
}

// A panel's weights, in the order of Plan::steps.
void pack_weights(char* to, const Tensor& weight, const Plan& plan, const Channels& channels,
                  const Channels::Panel& panel, bool transposed) {
  const int64_t size = item_size(weight->dtype),
                taps = weight->numel / (weight->sizes[0] * weight->sizes[1]);
  const int64_t depth = channels.inputs * taps;
  if (panel.count < panel.width) std::memset(to, 0, depth * panel.width * size);
  if (!transposed) {
    return copy_matrix(depth, panel.count, size, {to, 0, panel.width, 1},
                       {element(weight, panel.first * depth), 0, 1, depth});
  }
  const int64_t input_stride = weight->sizes[1] * taps;
  const int64_t start = panel.first_input * input_stride + panel.first % weight->sizes[1] * taps;
  for (const auto& phase : plan.phases) {
    const int64_t count = phase.size();
    for (int64_t t = 0; t < count; ++t) {
      copy_matrix(channels.inputs, panel.count, size,
                  {to + t * panel.width * size, 0, count * panel.width, 1},
                  {element(weight, start + phase[t].index), 0, input_stride, taps});
    }
    to += channels.inputs * count * panel.width * size;
  }
}

// The rows of a stage in blocks, each sorted by phase.
struct Blocks {
  explicit Blocks(const Plan& plan)
      : rows(plan.origins.size()),
        phases(plan.phases.size()),
        length(even_piece(rows, kPixels * std::min<int64_t>(phases, 16), 24)),
        count(divide_up(rows, length)),
        starts(count * phases + 1),
        origins(plan.origins.data()),
        places(phases == 1 ? length : rows) {
    if (phases == 1) {
      for (int64_t block = 0; block < count; ++block) starts[block + 1] = end(block);
      std::iota(places.begin(), places.end(), 0);
      return;
    }
    sorted.resize(rows);
    origins = sorted.data();
    Offsets keys = plan.pixel_phases();
    for (int64_t block = 0, row = 0; block < count; ++block)
      for (const int64_t last = end(block); row < last; ++row)
        ++starts[(keys[row] += block * phases) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    Offsets next = starts;
    for (int64_t block = 0, row = 0; block < count; ++block)
      for (const int64_t last = end(block); row < last; ++row) {
        const int64_t at = next[keys[row]]++;
        sorted[at] = plan.origins[row];
        places[at] = row - block * length;
      }
  }
  const int64_t* places_from(int64_t start) const {
    return places.data() + (phases == 1 ? 0 : start);
  }
  int64_t end(int64_t block) const { return std::min(rows, (block + 1) * length); }

  int64_t rows, phases, length, count;
  Offsets starts;
  const int64_t* origins;
  Offsets places, sorted;
};

Shape shape_of(const Ints& target, const Ints& kernel, const Ints& stride, const Ints& padding,
               const Ints& dilation, bool transposed) {
  const int64_t rank = stride.size();
  return {spatial(target, rank, 1),  spatial(kernel, rank, 1),   spatial(stride, rank, 1),
          spatial(padding, rank, 0), spatial(dilation, rank, 1), transposed};
}

}  // namespace

Tensor convolve(const Tensor& given_input, const Tensor& given_weight,
                const OptionalTensor& given_bias, const Ints& stride, const Ints& padding,
                const Ints& dilation, int64_t groups, bool transposed, const Ints& extent) {
  if (goes_to_card(given_input, window_kernels))
    return cuda::convolve(given_input, given_weight, given_bias, stride, padding, dilation, groups,
                          transposed, extent);
  const DType dtype = given_input->dtype;
  const rush_window_kernels& kernels = window_kernels(dtype);
  const Tensor input = resolved(given_input), weight = packed(given_weight, dtype);
  const Tensor bias = packed_if_given(given_bias, dtype);
  const int64_t size = item_size(dtype), batch = input->sizes[0], inputs = input->sizes[1];
  const int64_t outputs = transposed ? weight->sizes[1] * groups : weight->sizes[0];
  Ints sizes{batch, outputs};
  sizes.append(extent.data(), extent.size());
  const Tensor result = empty(sizes, dtype, input->device);
  if (result->numel == 0 || weight->numel == 0) return zeroed(result);

  const Channels channels(kernels, inputs, outputs, groups);
  const Plan plan(shape_of(extent, weight->sizes, stride, padding, dilation, transposed), batch,
                  channels.is_lanewise ? round_up(inputs, kernels.lanes) : inputs,
                  channels.is_lanewise);
  const Blocks blocks(plan);
  const Offsets steps = plan.steps(channels.inputs);

  // Each panel has its bias, and then its weights.
  const int64_t depth = weight->numel / outputs, panel_bytes = (1 + depth) * channels.width * size;
  const Scratch panels(channels.panels * panel_bytes);
  parallel_for(channels.panels, grain_for(depth * channels.width), [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      const Channels::Panel panel = channels.panel(index);
      char* to = panels.get() + index * panel_bytes;
      std::memset(to, 0, panel.width * size);
      if (bias) std::memcpy(to, element(bias, panel.first), panel.count * size);
      pack_weights(to + panel.width * size, weight, plan, channels, panel, transposed);
    }
  });

  const auto run_task = [&](const Stage& stage, int64_t first_image, int64_t task, char* sums) {
    const int64_t index = task / blocks.count, block = task % blocks.count;
    const Channels::Panel panel = channels.panel(index);
    const char* packed_bias = panels.get() + index * panel_bytes;
    for (int64_t phase = 0, done = 0; phase < blocks.phases; ++phase) {
      const int64_t* start = &blocks.starts[block * blocks.phases + phase];
      const int64_t terms = channels.inputs * plan.phases[phase].size();
      const int64_t piece = even_piece(terms, kDepth, 1);
      int64_t at = 0;
      do {
        const rush_window_product work{start[1] - start[0],
                                       std::min(piece, terms - at),
                                       int(panel.width / kernels.lanes),
                                       stage.at(panel.first_input * plan.channel_stride),
                                       blocks.origins + *start,
                                       steps.data() + done + at,
                                       packed_bias + (1 + done + at) * panel.width * size,
                                       sums,
                                       blocks.places_from(*start),
                                       at == 0 ? packed_bias : nullptr,
                                       channels.is_lanewise};
        kernels.product(&work);
      } while ((at += piece) < terms);
      done += terms;
    }
    each_image_part(block * blocks.length, blocks.end(block), plan.pixels,
                    [&](int64_t image, int64_t pixel, int64_t count, int64_t row) {
                      const int64_t plane = (first_image + image) * outputs + panel.first;
                      copy_matrix(panel.count, count, size,
                                  {element(result, plane * plan.pixels + pixel), 0, plan.pixels, 1},
                                  {sums + row * panel.width * size, 0, 1, panel.width});
                    });
  };

  // Threads take whole stages if there are enough, and otherwise share each one.
  const int64_t stages = batch / plan.images, tasks = channels.panels * blocks.count;
  const int64_t task_cost = blocks.length * channels.width * (depth + 16) / 16;
  const bool by_stage = stages >= 4 * thread_count() || stages % thread_count() == 0;
  parallel_for(
      stages, by_stage ? grain_for(tasks * task_cost) : stages, [&](int64_t begin, int64_t end) {
        const Stage stage(plan, input);
        for (int64_t first = begin * plan.images; first < end * plan.images; first += plan.images) {
          stage.load(first, 0, inputs);
          parallel_for(tasks, by_stage ? tasks : grain_for(task_cost),
                       [&](int64_t task, int64_t last) {
                         const Scratch sums(blocks.length * channels.width * size);
                         for (; task < last; ++task) run_task(stage, first, task, sums.get());
                       });
        }
      });
  return result;
}

Tensor correlate(const Tensor& given_input, const Tensor& output_grad, const Ints& stride,
                 const Ints& padding, const Ints& dilation, int64_t groups, const Ints& kernel) {
  if (goes_to_card(given_input, window_kernels))
    return cuda::correlate(given_input, output_grad, stride, padding, dilation, groups, kernel);
  const DType dtype = given_input->dtype;
  const rush_window_kernels& kernels = window_kernels(dtype);
  const Tensor input = resolved(given_input), grad = packed(output_grad, dtype);
  const int64_t size = item_size(dtype), batch = input->sizes[0], outputs = grad->sizes[1];
  Ints sizes{1, outputs, input->sizes[1] / groups};
  sizes.append(kernel.data(), kernel.size());
  const int64_t area = checked_numel(sizes);
  if (area == 0 || grad->numel == 0) return zeroed(empty(sizes, dtype, input->device));

  const Channels channels(kernels, input->sizes[1], outputs, groups);
  const Plan plan(shape_of(grad->sizes, kernel, stride, padding, dilation, false), batch,
                  channels.is_lanewise ? channels.width : channels.inputs, channels.is_lanewise);
  const Offsets taps = plan.steps(channels.inputs);
  const int64_t rows = taps.size(), pixels = plan.origins.size(), stages = batch / plan.images;
  Offsets places(rows);
  std::iota(places.begin(), places.end(), 0);

  // The batch is cut by its shape alone, so that the result does not depend on the threads.
  const int64_t wanted =
      std::max(divide_up(8, channels.panels), std::min<int64_t>(32, (1 << 18) / area));
  const int64_t most = std::clamp<int64_t>(batch * plan.pixels / 512, 1,
                                           std::min(std::max<int64_t>(stages, 8), wanted));
  const int64_t terms = sizes[0] = std::bit_floor<uint64_t>(most);
  const Tensor result = empty(sizes, dtype, input->device);
  const int64_t piece = even_piece(pixels, kDepth / 2, 16);
  const int64_t pieces = divide_up(pixels, piece), units = stages * pieces;
  const int64_t cost = stages * pixels / terms * channels.width * (rows + 16) / 16;
  parallel_for(terms * channels.panels, grain_for(cost), [&](int64_t begin, int64_t end) {
    const Stage stage(plan, input);
    const Scratch sums(rows * channels.width * size), grads(piece * channels.width * size);
    std::pair<int64_t, int64_t> loaded{-1, -1};
    for (int64_t task = begin; task < end; ++task) {
      const int64_t term = task / channels.panels;
      const Channels::Panel panel = channels.panel(task % channels.panels);
      std::memset(sums.get(), 0, rows * panel.width * size);
      if (panel.count < panel.width) std::memset(grads.get(), 0, piece * panel.width * size);
      for (int64_t unit = term * units / terms; unit < (term + 1) * units / terms; ++unit) {
        const int64_t first_image = unit / pieces * plan.images, at = unit % pieces * piece;
        const std::pair needed{first_image, panel.first_input};
        if (std::exchange(loaded, needed) != needed)
          stage.load(first_image, panel.first_input,
                     channels.is_lanewise ? panel.count : channels.inputs);
        const int64_t last = std::min(pixels, at + piece);
        each_image_part(
            at, last, plan.pixels, [&](int64_t image, int64_t pixel, int64_t count, int64_t row) {
              const int64_t plane = (first_image + image) * outputs + panel.first;
              copy_matrix(count, panel.count, size,
                          {grads.get() + row * panel.width * size, 0, panel.width, 1},
                          {element(grad, plane * plan.pixels + pixel), 0, 1, plan.pixels});
            });
        const rush_window_product work{
            rows,        last - at,           int(panel.width / kernels.lanes),
            stage.at(0), taps.data(),         plan.origins.data() + at,
            grads.get(), sums.get(),          places.data(),
            nullptr,     channels.is_lanewise};
        kernels.product(&work);
      }
      copy_matrix(panel.count, rows, size,
                  {element(result, term * area + panel.first * rows), 0, rows, 1},
                  {sums.get(), 0, 1, panel.width});
    }
  });
  return result;
}

}  // namespace rush::native
