#include "graph/plan.h"

#include <algorithm>
#include <map>

namespace rush::graph {
namespace {

using Flags = std::vector<bool>;

bool is(const Step& step, std::initializer_list<std::string_view> names) {
  return step.op && std::ranges::count(names, std::string_view(step.op->name));
}

bool writes(const Step& step) { return step.op && is_mutating(*step.op); }

// Whether the argument is left to its default, or is the given number.
bool defaults_or_is(const Step& step, std::string_view name, double number) {
  const Operand* operand = argument_of(step, name);
  if (!operand || (operand->slot == kNoSlot && !operand->constant)) return true;
  return operand->constant && operand->constant->scalar.real() == number;
}

Slot first_slot(const Step& step) {
  return step.arguments.empty() ? kNoSlot : step.arguments[0].slot;
}

// The first argument that is not a constant, such as the operands after einsum's equation.
std::span<const Operand> find_first_operand(const Step& step) {
  for (const Operand& operand : step.arguments) {
    if (operand.slot != kNoSlot || !operand.items.empty()) return {&operand, 1};
  }
  return {};
}

bool has_cpu_autocast(const Step& step) {
  return std::ranges::count(step.autocast, RUSH_CPU, &AutocastRule::device_type) > 0;
}

// Calls visit(slot) for each argument that the step may write to.
void for_each_written(const Step& step, auto visit) {
  if (writes(step)) {
    // Only the first argument is written, unless the schema marks a second one.
    const bool writes_several = std::string_view(step.op->schema).find("(b!") != std::string::npos;
    const auto written = writes_several ? std::span(step.arguments) : find_first_operand(step);
    each_slot(written, visit);
  }
  if (defaults_or_is(step, "training", 0) && defaults_or_is(step, "use_input_stats", 0)) return;
  // ATen's schemas for normalization do not mark these.
  for (const std::string_view name : {"running_mean", "running_var"}) {
    const Operand* statistic = argument_of(step, name);
    if (statistic && statistic->slot != kNoSlot) visit(statistic->slot);
  }
}

// Calls visit(slot) for each argument that a result may share memory with. Unless `is_sure`, that
// includes those that a composite might hand back.
void each_source(const Step& step, bool is_sure, auto visit) {
  if (step.kind == Step::kBranch) return each_slot(step.arguments, visit);
  if (!step.op) return;
  const bool is_view = std::string_view(step.op->schema).find("(a") != std::string_view::npos ||
                       is(step, {"_unsafe_view"});
  if (is_view || writes(step) || (!is_sure && !step.op->overload->is_fresh)) {
    const auto first = find_first_operand(step);
    each_slot(first, visit);
  }
}

void mark_sources(const Graph& graph, bool is_sure, Flags& marked) {
  for (auto step = graph.steps.rbegin(); step != graph.steps.rend(); ++step) {
    for_each_written(*step, [&](Slot slot) { marked[slot] = true; });
    if (std::ranges::any_of(step->results, [&](Slot s) { return marked[s]; })) {
      each_source(*step, is_sure, [&](Slot source) { marked[source] = true; });
    }
  }
}

// The slots whose memory may be written to, or reach the caller. They need memory of their own.
Flags exposed_slots(const Graph& graph) {
  Flags exposed(graph.slot_count);
  mark_sources(graph, false, exposed);
  for (const Step& step : graph.steps) {
    each_source(step, false, [&](Slot source) {
      for (Slot result : step.results) exposed[result] = exposed[result] || exposed[source];
    });
  }
  Flags returned(graph.slot_count);
  each_slot(graph.outputs, [&](Slot slot) { returned[slot] = true; });
  mark_sources(graph, false, returned);
  for (Slot slot = 0; slot < graph.slot_count; ++slot)
    exposed[slot] = exposed[slot] || returned[slot];
  return exposed;
}

std::vector<int> count_uses(const Graph& graph) {
  std::vector<int> uses(graph.slot_count);
  for (const Step& step : graph.steps) each_slot(step.arguments, [&](Slot slot) { ++uses[slot]; });
  each_slot(graph.outputs, [&](Slot slot) { ++uses[slot]; });
  return uses;
}

// Chooses ops that give the same values more surely or more cheaply.
void choose_ops(Graph& graph) {
  Flags written(graph.slot_count);
  mark_sources(graph, true, written);
  const std::vector<int> uses = count_uses(graph);
  for (Step& step : graph.steps) {
    for (Graph& branch : step.branches) choose_ops(branch);
    if (!step.op || step.results.empty()) continue;
    // The export saw PyTorch's strides, which a result here need not have.
    if (is(step, {"view", "_unsafe_view"}) && !written[step.results[0]])
      step.op = &find_op("reshape");
    const auto is_used = [&](Slot slot) { return uses[slot] > 0; };
    if (step.results.size() == 1 ||
        std::any_of(step.results.begin() + 1, step.results.end(), is_used))
      continue;
    if (const rush_op* first = find_variant("_first", step.name)) {
      step.op = first;
      step.results.resize(1);
    }
  }
}

void drop_copies(Graph& graph, const Flags& exposed) {
  std::vector<Slot> originals(graph.slot_count, kNoSlot);
  const auto redirect = [&](Slot& slot) {
    if (originals[slot] != kNoSlot) slot = originals[slot];
  };
  std::vector<Step> kept;
  for (Step& step : graph.steps) {
    each_slot(step.arguments, redirect);
    const Slot source = first_slot(step),
               result = step.results.size() == 1 ? step.results[0] : kNoSlot;
    const bool has_ends = source != kNoSlot && result != kNoSlot && step.fixed_sizes.empty();
    const bool is_spare_copy = has_ends && is(step, {"clone"}) && !exposed[source] &&
                               !exposed[result] && !argument_of(step, "memory_format")->constant;
    if (is_spare_copy || (has_ends && is(step, {"dropout"}) && defaults_or_is(step, "train", 0))) {
      originals[result] = source;
    } else {
      kept.push_back(std::move(step));
    }
  }
  graph.steps = std::move(kept);
  each_slot(graph.outputs, redirect);
}

// Whether its values could change if the tensors in it were laid out otherwise.
bool depends_on_strides(const Graph& graph, const Flags& written) {
  return std::ranges::any_of(graph.steps, [&](const Step& step) {
    const bool may_copy = is(step, {"view", "_unsafe_view", "view_as", "reshape", "reshape_as",
                                    "flatten.using_ints", "ravel", "contiguous"});
    return step.kind == Step::kBranch || step.name.find("stride") != std::string::npos ||
           is(step, {"view.dtype", "view_as", "view_as_complex"}) ||
           (may_copy && std::ranges::any_of(step.results, [&](Slot s) { return written[s]; }));
  });
}

// Packed convolutions put the channels last, and the ops after them keep that order. The caller
// expects the usual one.
void restore_layouts(Graph& graph) {
  Flags follows(graph.slot_count);
  for (const Step& step : graph.steps) {
    bool is_after = step.kind == Step::kProduct && argument_of(step, "stride");
    each_slot(step.arguments, [&](Slot slot) { is_after = is_after || follows[slot]; });
    for (Slot result : step.results) follows[result] = is_after;
  }
  for (Operand& output : graph.outputs) {
    if (output.slot == kNoSlot || !follows[output.slot]) continue;
    graph.steps.push_back({.kind = Step::kLayOut,
                           .name = "contiguous",
                           .arguments = {output},
                           .results = {graph.slot_count}});
    output.slot = graph.slot_count++;
  }
}

// Moves what depends only on the state to the setup, with new steps that prepare weights.
class Splitter {
 public:
  Splitter(Plan& plan, size_t state_count, const Flags& exposed)
      : setup_(plan.setup),
        fast_(plan.fast),
        is_constant_(fast_.slot_count),
        uses_(count_uses(fast_)) {
    Flags written(fast_.slot_count), maybe_written(fast_.slot_count);
    mark_sources(fast_, true, written);
    mark_sources(fast_, false, maybe_written);
    const bool may_reorder = !depends_on_strides(fast_, written);
    setup_.inputs.assign(fast_.inputs.begin(), fast_.inputs.begin() + state_count);
    for (Slot slot : setup_.inputs) {
      is_constant_[slot] = !maybe_written[slot];
      plan.writes_state |= maybe_written[slot];
    }
    for (Step& step : std::exchange(fast_.steps, {})) {
      const bool is_pure = step.kind == Step::kNumber ||
                           (step.op && !writes(step) && !step.op->overload->has_effects);
      const bool is_private =
          std::ranges::none_of(step.results, [&](Slot s) { return exposed[s]; });
      if (is_pure && is_private && are_constant(step.arguments)) {
        add_setup(std::move(step));
      } else if (!fold_batch_norm(step)) {
        for (Slot result : step.results) makers_[result] = fast_.steps.size();
        fast_.steps.push_back(std::move(step));
      }
    }
    for (Step& step : fast_.steps) {
      pack_matrix(step);
      if (may_reorder) pack_kernel(step);
    }
    setup_.slot_count = fast_.slot_count;
    const std::vector<int> uses = count_uses(fast_);
    for (const Step& step : setup_.steps) {
      for (Slot slot : step.results) {
        if (uses[slot] == 0) continue;
        setup_.outputs.push_back({slot});
        fast_.inputs.push_back(slot);
      }
    }
  }

 private:
  bool are_constant(std::span<const Operand> operands) const {
    bool all = true;
    each_slot(operands, [&](Slot slot) { all = all && is_constant_[slot]; });
    return all;
  }

  // Gives the step `count` new results, and returns the first.
  Slot add_setup(Step step, int count = 0) {
    for (int i = 0; i < count; ++i) step.results.push_back(fast_.slot_count++);
    is_constant_.resize(fast_.slot_count);
    for (Slot result : step.results) is_constant_[result] = true;
    setup_.steps.push_back(std::move(step));
    return fast_.slot_count - count;
  }

  static Operand given(const Step& step, std::string_view name) {
    const Operand& operand = *argument_of(step, name);
    return operand.slot != kNoSlot || operand.constant
               ? operand
               : Operand{.constant = new_value(RUSH_VALUE_NONE)};
  }

  bool fold_batch_norm(const Step& norm) {
    if (!is(norm, {"batch_norm", "_first._native_batch_norm_legit_no_training"})) return false;
    const auto maker = makers_.find(first_slot(norm));
    if (maker == makers_.end() || uses_[maker->first] != 1 || norm.results.size() != 1)
      return false;
    Step& convolution = fast_.steps[maker->second];
    if (!is(convolution, {"conv1d", "conv2d", "conv3d", "convolution"}) ||
        !convolution.autocast.empty() || !defaults_or_is(convolution, "transposed", 0) ||
        !defaults_or_is(norm, "training", 0)) {
      return false;
    }
    // Without a batch dimension, the norm's dimension 1 is not the convolution's channels.
    if (!is(convolution, {"convolution"}) &&
        convolution.result_rank !=
            3 + is(convolution, {"conv2d"}) + 2 * is(convolution, {"conv3d"}))
      return false;
    Step fold{.name = norm.name, .op = &find_op("_fold_batch_norm")};
    fold.arguments = {given(convolution, "weight"),
                      given(convolution, "bias"),
                      given(norm, "weight"),
                      given(norm, "bias"),
                      given(norm, "running_mean"),
                      given(norm, "running_var"),
                      given(norm, "eps")};
    if (!are_constant(fold.arguments)) return false;
    const Slot weight = add_setup(std::move(fold), 2);
    convolution.arguments[1] = {weight};
    convolution.arguments[2] = {weight + 1};
    convolution.results = norm.results;
    if (!norm.fixed_sizes.empty()) convolution.fixed_sizes = norm.fixed_sizes;
    return true;
  }

  void pack_matrix(Step& step) {
    const bool is_linear = is(step, {"linear"}), is_sum = is(step, {"addmm"});
    if (!(is_linear || is_sum || is(step, {"mm", "matmul"})) || has_cpu_autocast(step)) return;
    if (!defaults_or_is(step, "alpha", 1) || !defaults_or_is(step, "beta", 1)) return;
    const Operand input = step.arguments[is_sum], weight = step.arguments[is_sum + 1];
    if (input.slot == kNoSlot || weight.slot == kNoSlot || !is_constant_[weight.slot]) return;
    const auto [packed, is_new] = packed_.try_emplace({weight.slot, is_linear});
    if (is_new) {
      Step pack{Step::kPack, step.name};
      pack.arguments = {weight, {.constant = to_value(is_linear)}};
      packed->second = add_setup(std::move(pack), 1);
    }
    const Operand bias = is_linear ? step.arguments[2] : is_sum ? step.arguments[0] : Operand();
    step.kind = Step::kProduct;
    step.arguments.insert(step.arguments.end(), {input, {packed->second}, bias});
  }

  void pack_kernel(Step& step) {
    if (!is(step, {"conv2d", "convolution"}) || has_cpu_autocast(step) ||
        !defaults_or_is(step, "groups", 1) || !defaults_or_is(step, "transposed", 0)) {
      return;
    }
    const Operand input = step.arguments[0], weight = step.arguments[1], bias = step.arguments[2];
    const std::vector settings(step.arguments.begin() + 3, step.arguments.begin() + 6);
    Step pack{.kind = Step::kPack, .name = step.name, .arguments = {weight}};
    pack.arguments.insert(pack.arguments.end(), settings.begin(), settings.end());
    if (input.slot == kNoSlot || weight.slot == kNoSlot || !are_constant(pack.arguments)) return;
    step.kind = Step::kProduct;
    step.arguments.insert(step.arguments.end(), {input, {add_setup(std::move(pack), 1)}, bias});
    step.arguments.insert(step.arguments.end(), settings.begin(), settings.end());
  }

  Graph &setup_, &fast_;
  Flags is_constant_;
  const std::vector<int> uses_;
  std::map<Slot, size_t> makers_;
  std::map<std::pair<Slot, bool>, Slot> packed_;
};

// Lets each value go as soon as it has been used, so that its memory serves again.
void find_last_uses(Graph& graph) {
  Flags is_needed(graph.slot_count);
  each_slot(graph.outputs, [&](Slot slot) { is_needed[slot] = true; });
  for (auto step = graph.steps.rbegin(); step != graph.steps.rend(); ++step) {
    const auto note = [&](Slot slot) {
      if (!is_needed[slot]) step->last_uses.push_back(slot);
      is_needed[slot] = true;
    };
    std::ranges::for_each(step->results, note);
    each_slot(step->arguments, note);
    for (Graph& branch : step->branches) find_last_uses(branch);
  }
}

}  // namespace

Plan::Plan(Graph graph, size_t state_count) : plain(std::move(graph)) {
  choose_ops(plain);
  fast = plain;
  const Flags exposed = exposed_slots(fast);
  drop_copies(fast, exposed);
  Splitter(*this, state_count, exposed);
  restore_layouts(fast);
  const std::vector<int> uses = count_uses(setup);
  for (Slot slot : setup.inputs) is_prepared.push_back(uses[slot] > 0);
  for (Graph* each : {&plain, &setup, &fast}) find_last_uses(*each);
}

}  // namespace rush::graph
