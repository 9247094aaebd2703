#include "graph/products.h"

#include "core/copy.h"
#include "cpu/chain.h"
#include "ops.h"

namespace rush::graph {
namespace {

// A smaller weight stays in the cache however it lies.
constexpr int64_t kLeastPacked = 4096;

bool is_plain_float(const Tensor& tensor) {
  return tensor && tensor->dtype == DType::float32 && tensor->device.type == RUSH_CPU &&
         tensor->rank() > 0 && tensor->numel > 0 && !tensor->has_bits();
}

bool fit(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  return weight && is_plain_float(input) &&
         (!bias || (is_plain_float(bias) && bias->sizes == Ints{weight->sizes[0]}));
}

Tensor defer(const Ints& sizes, PackedProduct product) {
  const Tensor result = empty(sizes, DType::float32);
  product.input = packed(product.input);
  if (product.bias) product.bias = packed(product.bias);
  product.result = result->data<float>();
  current_chain()->defer(std::move(product), *result);
  return result;
}

// One or two whole numbers from `least`, which is also the default.
bool read_pair(const Value& value, int64_t least, Patches::Pair& pair) {
  pair = {least, least};
  if (!value) return true;
  if (value->items.empty() || value->items.size() > 2) return false;
  for (int d : {0, 1}) {
    const rush_value& item = *(d ? value->items.back() : value->items.front());
    if (item.kind != RUSH_VALUE_INT) return false;
    pair[d] = item.scalar.to_int();
    if (pair[d] < least || pair[d] > INT16_MAX) return false;
  }
  return true;
}

bool read_settings(std::span<const Value> settings, Patches& patches) {
  return read_pair(settings[0], 1, patches.stride) && read_pair(settings[1], 0, patches.padding) &&
         read_pair(settings[2], 1, patches.dilation);
}

bool is_worth_packing(const Tensor& weight, int64_t rank) {
  return is_plain_float(weight) && weight->rank() == rank && weight->numel >= kLeastPacked;
}

}  // namespace

Tensor pack_matrix(const Context& context, const Tensor& weight, bool is_by_outputs) {
  if (!is_worth_packing(weight, 2)) return {};
  return pack_weight(is_by_outputs ? weight : ops::t(context, weight));
}

Tensor pack_kernel(const Context& context, const Tensor& weight, std::span<const Value> settings) {
  Patches patches;
  if (!is_worth_packing(weight, 4) || !read_settings(settings, patches)) return {};
  constexpr Patches::Pair kOnes{1, 1};
  if (patches.stride == kOnes && patches.dilation == kOnes && suits_winograd(weight->sizes))
    return pack_for_winograd(weight);
  const Tensor by_taps = ops::permute(context, weight, {0, 2, 3, 1});
  return pack_weight(ops::reshape(context, by_taps, {weight->sizes[0], -1}));
}

Tensor multiply(const Tensor& input, const Tensor& packed_weight, const Tensor& bias) {
  if (!fit(input, packed_weight, bias) || input->sizes.back() != packed_weight->sizes[1]) return {};
  Ints sizes = input->sizes;
  sizes.back() = packed_weight->sizes[0];
  return defer(sizes, {input, packed_weight, bias});
}

Tensor convolve(const Context& context, const Tensor& input, const Tensor& packed_weight,
                const Tensor& bias, const Tensor& weight, std::span<const Value> settings) {
  Patches patches;
  if (!fit(input, packed_weight, bias) || input->rank() != 4 ||
      input->sizes[1] != weight->sizes[1] || !read_settings(settings, patches)) {
    return {};
  }
  for (int d : {0, 1}) {
    patches.kernel[d] = weight->sizes[2 + d];
    const int64_t room = input->sizes[2 + d] + 2 * patches.padding[d] -
                         patches.dilation[d] * (patches.kernel[d] - 1) - 1;
    if (room < 0) return {};
    patches.extent[d] = room / patches.stride[d] + 1;
  }
  PackedProduct product{ops::permute(context, input, {0, 2, 3, 1}), packed_weight, bias};
  if (!patches.are_pixels()) product.patches = patches;
  product.kernel = weight;
  const auto [height, width] = patches.extent;
  const int64_t channels = weight->sizes[0];
  const Tensor result = defer({input->sizes[0], height, width, channels}, std::move(product));
  result->set_geometry({input->sizes[0], channels, height, width},
                       {height * width * channels, 1, width * channels, channels}, 0);
  return result;
}

}  // namespace rush::graph
