// Records the ops that a model runs, as a program for those shapes of input.
#pragma once

#include <unordered_map>

#include "dispatch/interceptor.h"
#include "graph/archive.h"

struct rush_tracer final : rush::Interceptor {
 public:
  // `inputs` is a dict from each argument's name to its value, which may nest.
  rush_tracer(std::vector<rush::graph::NamedTensor> state, const rush::Value& inputs);

  rush::Value intercept(const rush::Context& context, const rush_op& op,
                        std::span<const rush::Value> arguments,
                        const std::function<rush::Value()>& call) override;
  // See the C functions with these names.
  void set_training(std::optional<bool> mode);
  void record_sizes(const rush::Tensor& tensor);
  void record_detach(const rush::Tensor& tensor, const rush::Tensor& result);
  bool has_tensor(const rush_tensor* tensor) const { return tensors_.contains(tensor); }
  rush::graph::Archive finish(const rush::Value& outputs);

 private:
  using Values = std::vector<rush::Value>;
  struct TracedTensor {
    rush::Tensor tensor;  // Keeps its address from reuse.
    rush::Tensor view;    // An alias, with the geometry that `reference` has in the graph.
    rush::Value reference;
    int64_t node_index = -1;
    // It has no history while this equals `recorded_write_count_`.
    int64_t detached_at = -1;
  };
  struct TracedStorage {
    int64_t write_count;
    bool is_persistent = false;  // It belongs to the state, and not to one call.
    bool is_external = false;    // Another library can write to it, so the graph has a copy.
    std::string external_bytes = {};
  };
  // A constant's memory before the trace, which must not leave a write in it.
  struct Backup {
    rush::Tensor bytes, copy;
    int64_t write_count;
  };
  // A view op that the caller may be about to apply in place, such as unsqueeze for unsqueeze_.
  struct PendingView {
    const rush_op* in_place_op;
    Values arguments;
    rush::Tensor result;
  };

  void track_operand(const rush::Tensor& tensor);
  void add_constant(const rush::Tensor& tensor);
  void check_unchanged(const TracedTensor& traced) const;
  void record_pending_view();
  rush::Value create_reference(const rush::Tensor& tensor);
  rush::Value bind_tensor(const rush::Tensor& tensor, int64_t node_index = -1);
  rush::Value get_reference(const rush::Tensor& tensor, bool detaches);
  rush::Value encode_argument(const rush::Value& value, std::string_view name, bool detaches);
  void add_node(const rush_op& op, std::span<const rush::Value> arguments,
                std::span<const rush::Value> results, bool detaches);
  rush::Value encode_tree(const rush::Value& value, Values& leaves);

  std::vector<rush::graph::NamedTensor> state_;
  std::unordered_map<const rush_tensor*, TracedTensor> tensors_;
  std::unordered_map<const rush::Storage*, TracedStorage> storages_;
  std::vector<Backup> backups_;
  std::optional<PendingView> pending_view_;
  int64_t recorded_write_count_ = 0;  // Of writes in grad mode, which can give a tensor history.
  std::string_view mode_;
  Values state_references_, names_, inputs_, nodes_;
  rush::Value shapes_, in_spec_, samples_;
};
