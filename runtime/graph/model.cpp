#include "graph/model.h"

#include <algorithm>
#include <set>

#include "autograd/history.h"
#include "core/copy.h"
#include "cpu/chain.h"
#include "cuda/chain.h"
#include "dispatch/steps.h"
#include "graph/passes.h"
#include "graph/run.h"

using namespace rush;
using namespace rush::graph;

namespace {

std::string joined(const std::vector<std::string>& items, const char* separator) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : separator) + item;
  return text;
}

bool is_floating(const Tensor& tensor) { return category(tensor->dtype) == Category::floating; }

// That of its first floating-point tensor, with parameters first.
std::optional<DType> find_floating_dtype(const std::vector<NamedTensor>& state) {
  for (const auto kind : {NamedTensor::kParameter, NamedTensor::kBuffer}) {
    for (const NamedTensor& each : state) {
      if (each.kind == kind && is_floating(each.tensor)) return each.tensor->dtype;
    }
  }
  return std::nullopt;
}

}  // namespace

Compiled::Compiled(const Archive& archive)
    : signature({archive.program, "model"}, unsupported),
      plan(read_graph(archive, unsupported), archive.state.size()) {
  if (plan.plain.inputs.size() != archive.state.size() + signature.input_count() ||
      plan.plain.outputs.size() != signature.output_count()) {
    io::reject("the file is damaged: its signature does not match its graph");
  }
}

std::string graph::summarise(const Archive& archive, const Compiled& compiled) {
  std::string text = compiled.signature.describe();
  constexpr const char* kKinds[] = {"Parameters", "Buffers", "Constants"};
  for (size_t kind = 0; kind < std::size(kKinds); ++kind) {
    std::set<const rush_tensor*> tensors;
    int64_t elements = 0;
    for (const NamedTensor& each : archive.state) {
      if (size_t(each.kind) == kind && tensors.insert(each.tensor.get()).second)
        elements += each.tensor->numel;
    }
    text += std::string(kKinds[kind]) + ": " + describe(elements) + " elements in " +
            describe(tensors.size()) + " tensors\n";
  }
  text += "Ops: " + describe(compiled.plan.plain.steps.size()) + "\n";
  if (!compiled.unsupported.empty())
    text += "Unsupported:\n  " + joined(compiled.unsupported, "\n  ") + "\n";
  return text;
}

rush_model::rush_model(Archive archive)
    : archive_(std::move(archive)), original_program_(archive_.program) {
  original_settings_ = {detect_training(original_program_), DType::float32, {}};
  compile_program(original_settings_);
  const DType input_dtype = compiled_->signature.find_floating_dtype().value_or(DType::float32);
  original_settings_.dtype = find_floating_dtype(archive_.state).value_or(input_dtype);
  settings_ = original_settings_;
  for (const auto& [name, kind, tensor] : archive_.state)
    is_converted_constant_.push_back(kind == NamedTensor::kConstant &&
                                     tensor->dtype == settings_.dtype);
}

void rush_model::compile_program(const Settings& settings) {
  Value program = original_program_;
  if (settings.is_training != original_settings_.is_training) program = switch_training(program);
  program = convert_dtype(program, original_settings_.dtype, settings.dtype);
  if (settings.device) program = set_device(program, *settings.device);
  Archive changed{std::move(program), archive_.state, ""};
  auto compiled = std::make_unique<const Compiled>(changed);
  if (!compiled->unsupported.empty()) {
    fail(RUSH_NOT_IMPLEMENTED_ERROR,
         "the model needs what Rushlight lacks: ", joined(compiled->unsupported, ", "));
  }
  archive_.program = changed.program;
  compiled_ = std::move(compiled);
  settings_ = settings;
  constants_.reset();
}

std::shared_ptr<const ConstantCache> rush_model::get_constants(const Context& context) {
  const std::lock_guard lock(constants_mutex_);
  if (constants_ && constants_->is_current(archive_.state)) return constants_;
  constants_.reset();
  return constants_ = std::make_shared<ConstantCache>(context, compiled_->plan, archive_.state);
}

Value rush_model::run(const Context& context, std::span<const Value> positional,
                      const rush_value* named) {
  std::shared_lock reading(in_use_);
  std::unique_lock writing(in_use_, std::defer_lock);
  if (compiled_->plan.writes_state) {
    reading.unlock();
    writing.lock();
  }
  const Plan& plan = compiled_->plan;
  std::vector<Value> inputs;
  for (const NamedTensor& each : archive_.state) inputs.push_back(to_value(each.tensor));
  for (Value& leaf : compiled_->signature.flatten(positional, named))
    inputs.push_back(std::move(leaf));
  const auto is_tracked = [](const Value& value) { return requires_grad(value->tensor); };
  // NumPy, say, can write to shared memory unseen, so nothing made from it can be kept.
  bool is_shared = false;
  for (size_t i = 0; i < archive_.state.size(); ++i)
    is_shared |= plan.is_prepared[i] && archive_.state[i].tensor->storage->is_fixed;
  if (is_shared || (context.observer && !watches_steps(context)) ||
      (context.records() && std::ranges::any_of(inputs, is_tracked))) {
    return compiled_->signature.nest(graph::run(context, plan.plain, std::move(inputs)));
  }
  const std::shared_ptr<const ConstantCache> constants = get_constants(context);
  std::ranges::copy(constants->acquire_values(), std::back_inserter(inputs));
  Chain chain;
  cuda::Chain card_chain;
  const std::vector<Value> outputs = graph::run(context, plan.fast, std::move(inputs));
  chain.finish();
  card_chain.finish();
  return compiled_->signature.nest(outputs);
}

Archive rush_model::snapshot() const {
  const std::shared_lock lock(in_use_);
  return archive_;
}

std::string rush_model::describe() const {
  const std::shared_lock lock(in_use_);
  return summarise(archive_, *compiled_);
}

bool rush_model::is_training() const {
  const std::shared_lock lock(in_use_);
  return settings_.is_training;
}

void rush_model::set_training(bool mode) {
  const std::lock_guard lock(in_use_);
  if (mode != settings_.is_training) compile_program({mode, settings_.dtype, settings_.device});
}

void rush_model::convert(std::optional<Device> device, std::optional<DType> dtype) {
  const std::lock_guard lock(in_use_);
  if (dtype && category(*dtype) != Category::floating) {
    fail(RUSH_TYPE_ERROR, "a model converts only to a floating-point dtype, not to ", *dtype);
  }
  if (device) device = available_device(*device);
  const Settings settings{settings_.is_training, dtype.value_or(settings_.dtype),
                          device ? device : settings_.device};
  const DType constant_dtype = is_narrowing(original_settings_.dtype, settings.dtype)
                                   ? original_settings_.dtype
                                   : settings.dtype;
  // Everything that can fail comes before the first change.
  Tensors copies;
  for (const auto& [name, kind, tensor] : archive_.state) {
    DType new_dtype = is_converted_constant_[copies.size()] ? constant_dtype : tensor->dtype;
    if (dtype && kind != NamedTensor::kConstant && is_floating(tensor)) new_dtype = *dtype;
    const Device new_device = device.value_or(tensor->device);
    copies.push_back(new_dtype == tensor->dtype && new_device == tensor->device
                         ? Tensor()
                         : empty(tensor->sizes, new_dtype, new_device));
    if (copies.back()) copy_elements(copies.back(), tensor);
  }
  compile_program(settings);
  for (int64_t i = 0; i < copies.size(); ++i) {
    if (!copies[i]) continue;
    // A trace's constant is also a tensor of the caller's, which must not change.
    if (archive_.state[i].kind == NamedTensor::kConstant) {
      archive_.state[i].tensor = copies[i];
    } else {
      set_data(archive_.state[i].tensor, *copies[i]);
    }
  }
}

void rush_model::set_tensor(std::string_view name, const Tensor& tensor) {
  const std::lock_guard lock(in_use_);
  const auto found = std::ranges::find(archive_.state, name, &NamedTensor::name);
  if (found == archive_.state.end())
    fail(RUSH_VALUE_ERROR, "the model has no tensor ", io::quote(name));
  const rush_tensor& old = *found->tensor;
  if (tensor->sizes != old.sizes || tensor->dtype != old.dtype) {
    fail(RUSH_RUNTIME_ERROR, io::quote(name), " must be ", old.dtype, old.sizes, ", but got ",
         tensor->dtype, tensor->sizes);
  }
  found->tensor = tensor;
  constants_.reset();
}
