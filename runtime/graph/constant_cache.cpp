#include "graph/constant_cache.h"

#include <algorithm>

#include "cuda/card.h"
#include "graph/run.h"
#include "graph/tensor_state.h"

namespace rush::graph {

// The point at which the values on one CUDA device are complete.
struct ConstantCache::StreamOrder {
  cuda::Stream* stream;
  std::shared_ptr<const cuda::Event> event;
};

ConstantCache::ConstantCache(const Context& context, const Plan& plan,
                             std::span<const NamedTensor> state) {
  std::vector<Value> inputs;
  for (size_t i = 0; i < state.size(); ++i) {
    const Tensor& tensor = state[i].tensor;
    if (plan.is_prepared[i]) versions_.push_back({i, alias(*tensor), count_writes(*tensor)});
    inputs.push_back(to_value(tensor));
  }
  Context untracked;
  untracked.no_grad = true;
  untracked.stream = context.stream;
  values_ = run(untracked, plan.setup, std::move(inputs));
  for (const Value& value : values_) {
    if (!value->tensor || !is_card(value->tensor->device)) continue;
    cuda::Stream* stream = &cuda::Card::of(value->tensor->device).current_stream();
    if (std::ranges::count(stream_orders_, stream, &StreamOrder::stream) == 0)
      stream_orders_.push_back({stream, std::make_shared<const cuda::Event>(*stream)});
  }
}

ConstantCache::~ConstantCache() = default;

bool ConstantCache::is_current(std::span<const NamedTensor> state) const {
  return std::ranges::all_of(versions_, [&](const WeightVersion& version) {
    const rush_tensor& tensor = *state[version.state_index].tensor;
    return is_same_view(tensor, *version.view) && count_writes(tensor) == version.write_count;
  });
}

std::span<const Value> ConstantCache::acquire_values() const {
  if (!kHasCuda) return values_;
  for (const auto& [producer, event] : stream_orders_) {
    cuda::Card& device = producer->card;
    cuda::Stream& consumer = device.current_stream();
    if (&consumer == producer) continue;
    const cuda::ContextGuard guard(device.context);
    event->hold_back(consumer.handle);
    // Otherwise the producer could reuse a discarded value's memory while the consumer reads it.
    for (const Value& value : values_) {
      if (value->tensor && value->tensor->device == device.device)
        device.memory.share_with(value->tensor->storage->data, consumer);
    }
  }
  return values_;
}

}  // namespace rush::graph
