#include "graph/trace.h"

#include <algorithm>
#include <array>

#include "autograd/history.h"
#include "core/copy.h"
#include "graph/nodes.h"
#include "graph/program.h"
#include "graph/tensor_state.h"
#include "io/formats.h"
#include "ops.h"

using namespace rush;
using namespace rush::graph;

namespace {

Value text(std::string_view content) { return to_value(content); }
Value integer(int64_t number) { return to_value(number); }
Value one(std::string_view key, Value item) { return dict_of({{key, std::move(item)}}); }

Value tuple_of(std::vector<Value> items) {
  Value tuple = list_of(std::move(items));
  tuple->kind = RUSH_VALUE_TUPLE;
  return tuple;
}

Value spec_text(Value spec) { return text(write_json(*list_of({integer(1), std::move(spec)}))); }

Value state_spec(const NamedTensor& each, const Value& reference) {
  const Value name = text(each.name), spec = one("arg", reference);
  if (each.kind == NamedTensor::kParameter)
    return one("parameter", with(spec, "parameter_name", name));
  if (each.kind == NamedTensor::kConstant)
    return one("tensor_constant", with(spec, "tensor_constant_name", name));
  return one("buffer", with(with(spec, "buffer_name", name), "persistent", to_value(true)));
}

void for_each_tensor(std::span<const Value> values, const auto& visit) {
  for (const Value& value : values) {
    if (value->tensor && !value->tensor->is_number) visit(value->tensor);
    for_each_tensor(value->items, visit);
  }
}

// Null unless the op has an in-place form that only changes its argument's geometry.
const rush_op* find_in_place_view(const rush_op& op) {
  const rush_op* next = &op + 1;
  const bool has_form = next < kOpTable.data() + kOpTable.size() && next->overload == op.overload &&
                        next->form == Target::kInPlace;
  return has_form && !op.overload->takes_target ? next : nullptr;
}

std::string_view view_bytes(const Storage& storage) {
  return {storage.data, static_cast<size_t>(storage.bytes)};
}

[[noreturn]] void fail_untraceable(const rush_tensor& tensor, const char* cause) {
  fail(RUSH_RUNTIME_ERROR, "the tensor ", tensor.dtype, tensor.sizes, " ", cause,
       ", which a trace cannot follow");
}

}  // namespace

rush_tracer::rush_tracer(std::vector<NamedTensor> state, const Value& inputs)
    : state_(std::move(state)), shapes_(new_value(RUSH_VALUE_DICT)) {
  for (const NamedTensor& each : state_) {
    state_references_.push_back(bind_tensor(each.tensor));
    storages_.at(each.tensor->storage.get()).is_persistent = true;
  }
  Values positional, leaves;
  for (size_t i = 0; i < inputs->items.size(); ++i)
    (i % 2 ? positional : names_).push_back(inputs->items[i]);
  samples_ = tuple_of({tuple_of(std::move(positional)), new_value(RUSH_VALUE_DICT)});
  in_spec_ = spec_text(encode_tree(samples_, leaves));
  for (const Value& leaf : leaves) {
    if (has_tensor(leaf->tensor.get())) {
      fail(RUSH_VALUE_ERROR,
           "each example input must be a tensor of its own, and not one of the model's");
    }
    if (leaf->tensor) bind_tensor(leaf->tensor);
    inputs_.push_back(encode_argument(leaf, "", false));
  }
}

Value rush_tracer::create_reference(const Tensor& tensor) {
  const Value name = text("t" + std::to_string(shapes_->items.size() / 2));
  shapes_->items.insert(shapes_->items.end(), {name, tensor_record(tensor)});
  return one("name", name);
}

// Later uses of the tensor refer to the new name.
Value rush_tracer::bind_tensor(const Tensor& tensor, int64_t node_index) {
  storages_.try_emplace(tensor->storage.get(), TracedStorage{count_writes(*tensor)});
  return (tensors_[tensor.get()] = {tensor, alias(*tensor), create_reference(tensor), node_index})
      .reference;
}

void rush_tracer::track_operand(const Tensor& tensor) {
  if (!has_tensor(tensor.get())) add_constant(tensor);
  const TracedTensor& traced = tensors_.at(tensor.get());
  check_unchanged(traced);
  const TracedStorage& storage = storages_.at(tensor->storage.get());
  if (!storage.external_bytes.empty() && storage.external_bytes != view_bytes(*tensor->storage))
    fail_untraceable(*tensor, "was written to through NumPy, DLPack or a buffer");
}

// A tensor that no op made is shared with the caller, so writes and gradients reach it.
void rush_tracer::add_constant(const Tensor& tensor) {
  const auto [found, is_new] =
      storages_.try_emplace(tensor->storage.get(), TracedStorage{count_writes(*tensor), true});
  TracedStorage& storage = found->second;
  if (!storage.is_persistent)
    fail_untraceable(*tensor, "shares a traced tensor's memory but came from no recorded op");
  if (is_new && tensor->storage->is_fixed && !requires_grad(tensor)) {
    storage.is_external = true;
    if (!is_card(tensor->device)) storage.external_bytes = view_bytes(*tensor->storage);
  } else if (is_new) {
    const Tensor bytes = tensor_on(tensor->storage, DType::uint8, {tensor->storage->bytes}, {1}, 0);
    backups_.push_back({bytes, converted(bytes, DType::uint8), storage.write_count});
  }
  state_.push_back({"constant_" + std::to_string(state_.size()), NamedTensor::kConstant,
                    storage.is_external ? converted(tensor, tensor->dtype) : tensor});
  state_references_.push_back(bind_tensor(tensor));
}

void rush_tracer::check_unchanged(const TracedTensor& traced) const {
  const rush_tensor& tensor = *traced.tensor;
  if (!is_same_view(tensor, *traced.view))
    fail_untraceable(tensor, "was given other elements outside the recorded ops");
  if (count_writes(tensor) != storages_.at(tensor.storage.get()).write_count)
    fail_untraceable(tensor, "was written to outside the recorded ops");
}

// An op such as unsqueeze_ is observed as its functional form. It then reshapes its argument, and
// counts one write.
void rush_tracer::record_pending_view() {
  const std::optional<PendingView> pending = std::exchange(pending_view_, {});
  if (!pending) return;
  const Tensor& self = pending->arguments[0]->tensor;
  int64_t& write_count = storages_.at(tensors_.at(self.get()).view->storage.get()).write_count;
  if (is_same_view(*self, *tensors_.at(self.get()).view)) {
    // A reshaping that changed nothing.
    if (is_same_view(*self, *pending->result) && count_writes(*self) == write_count + 1)
      ++write_count;
  } else if (is_same_view(*self, *pending->result)) {
    write_count += !self->own_version;
    add_node(*pending->in_place_op, pending->arguments, std::span(pending->arguments).first(1),
             false);
  }
}

// A file keeps no_grad as a detach of each argument that could have a history.
Value rush_tracer::get_reference(const Tensor& tensor, bool detaches) {
  const TracedTensor& traced = tensors_.at(tensor.get());
  if (!detaches || !is_inexact(tensor->dtype) || traced.detached_at == recorded_write_count_)
    return traced.reference;
  const Value result = to_value(alias(*tensor));
  add_node(find_op("detach"), std::array{to_value(tensor)}, {&result, 1}, false);
  return tensors_.at(result->tensor.get()).reference;
}

Value rush_tracer::encode_argument(const Value& value, std::string_view name, bool detaches) {
  const Scalar& number = value->scalar;
  switch (value->kind) {
    case RUSH_VALUE_NONE:
      return one("as_none", to_value(true));
    case RUSH_VALUE_BOOL:
      return one("as_bool", value);
    case RUSH_VALUE_INT: {
      constexpr int64_t kFormatCodes[] = {1, 4, 2, 3};
      if (name == "layout") return one("as_layout", integer(7));
      if (name == "memory_format")
        return one("as_memory_format", integer(kFormatCodes[number.to_int()]));
      return one("as_int", value);
    }
    case RUSH_VALUE_FLOAT:
      return one("as_float", value);
    case RUSH_VALUE_COMPLEX:
      return one("as_complex",
                 dict_of({{"real", to_value(number.real())}, {"imag", to_value(number.imag())}}));
    case RUSH_VALUE_STRING:
      return one("as_string", value);
    case RUSH_VALUE_DTYPE:
      return one("as_scalar_type", dtype_record(value->dtype));
    case RUSH_VALUE_DEVICE:
      return one("as_device", device_record(value->device));
    case RUSH_VALUE_TENSOR: {
      const Tensor& tensor = value->tensor;
      if (tensor->is_number)
        return encode_argument(to_value(Scalar::load(tensor->data(), tensor->dtype)), "", false);
      return one("as_tensor", get_reference(tensor, detaches));
    }
    case RUSH_VALUE_LIST: {
      const auto all_are = [&](rush_value_kind kind) {
        return std::ranges::all_of(value->items, [&](const Value& v) { return v->kind == kind; });
      };
      if (all_are(RUSH_VALUE_INT)) return one("as_ints", value);
      Values items;
      for (const Value& item : value->items) {
        items.push_back(all_are(RUSH_VALUE_TENSOR) ? get_reference(item->tensor, detaches)
                                                   : encode_argument(item, "", detaches));
      }
      return one(all_are(RUSH_VALUE_TENSOR) ? "as_tensors" : "as_optional_tensors",
                 list_of(std::move(items)));
    }
    default:
      fail(RUSH_TYPE_ERROR, "a model's file cannot hold a ", value_kind_name(value->kind));
  }
}

Value rush_tracer::intercept(const Context& context, const rush_op& op,
                             std::span<const Value> arguments, const std::function<Value()>& call) {
  if (op.form == Target::kOut)
    fail(RUSH_RUNTIME_ERROR, op.name, " writes to an out tensor, which a trace cannot follow");
  record_pending_view();
  for_each_tensor(arguments, [&](const Tensor& tensor) { track_operand(tensor); });
  const Value result = call();
  const std::span<const Value> results =
      op.overload->result_count == 1 ? std::span(&result, 1) : std::span(result->items);
  for (const Value& each : results) {
    if (each->tensor || each->kind == RUSH_VALUE_LIST) continue;
    fail(RUSH_RUNTIME_ERROR, op.name, " returns a Python value, which a trace cannot follow");
  }

  bool detaches = !context.records();
  for_each_tensor(arguments, [&](const Tensor& tensor) {
    TracedStorage& storage = storages_.at(tensor->storage.get());
    if (std::exchange(storage.write_count, count_writes(*tensor)) != count_writes(*tensor) &&
        storage.is_external)
      fail_untraceable(*tensor, "is shared with NumPy, DLPack or a buffer, and was written to");
    // A resizing has to reach the tensor itself.
    detaches &= is_same_view(*tensor, *tensors_.at(tensor.get()).view);
  });
  // An op such as `to` may return its argument, which then needs a name of its own: in another
  // dtype or mode the two are different tensors.
  const auto separate_results = [&](const auto& recurse, std::span<const Value> values) -> void {
    for (const Value& value : values) {
      recurse(recurse, value->items);
      if (!has_tensor(value->tensor.get())) continue;
      value->tensor = ops::alias(Context(), value->tensor);
      detaches = false;
    }
  };
  if (!is_mutating(op)) separate_results(separate_results, results);
  recorded_write_count_ += is_mutating(op) && !detaches;
  add_node(op, arguments, results, detaches);
  if (const rush_op* in_place_op = find_in_place_view(op))
    pending_view_ = {in_place_op, {arguments.begin(), arguments.end()}, result->tensor};
  return result;
}

void rush_tracer::set_training(std::optional<bool> mode) {
  mode_ = !mode ? "none" : *mode ? "train" : "eval";
}

void rush_tracer::record_sizes(const Tensor& tensor) {
  const auto found = tensors_.find(tensor.get());
  if (found == tensors_.end() || found->second.node_index < 0) return;
  Value& node = nodes_[found->second.node_index];
  node = set_metadata(node, kFixedSizesKey, "true");
}

void rush_tracer::record_detach(const Tensor& tensor, const Tensor& result) {
  record_pending_view();
  track_operand(tensor);
  add_node(find_op("detach"), std::array{to_value(tensor)}, std::array{to_value(result)}, false);
  if (result.get() != tensor.get())
    nodes_.back() = set_metadata(nodes_.back(), kOwnVersionKey, "true");
}

void rush_tracer::add_node(const rush_op& op, std::span<const Value> arguments,
                           std::span<const Value> results, bool detaches) {
  const std::string_view schema = op.schema, name = op.name;
  Values inputs, outputs;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string parameter = op.overload->parameters[i].name;
    const size_t declared =
        std::min(schema.find(" " + parameter + "="), schema.find(" " + parameter + ","));
    const bool is_keyword =
        schema.find("*, ") < std::min(declared, schema.find(" " + parameter + ")"));
    inputs.push_back(dict_of({{"name", text(parameter)},
                              {"arg", encode_argument(arguments[i], parameter, detaches)},
                              {"kind", integer(1 + is_keyword)}}));
  }
  const auto bind_result = [&](const Tensor& tensor) {
    // A tensor that is written to under no_grad keeps its history, and so its name.
    if (detaches && has_tensor(tensor.get())) return create_reference(tensor);
    const Value reference = bind_tensor(tensor, std::ssize(nodes_));
    if (detaches) tensors_.at(tensor.get()).detached_at = recorded_write_count_;
    return reference;
  };
  for (const Value& result : results) {
    Values references;
    for (const Value& item : result->items) references.push_back(bind_result(item->tensor));
    outputs.push_back(result->tensor ? one("as_tensor", bind_result(result->tensor))
                                     : one("as_tensors", list_of(std::move(references))));
  }
  const std::string target =
      "torch.ops.aten." + std::string(name) + (name.find('.') == name.npos ? ".default" : "");
  nodes_.push_back(dict_of({{"target", text(target)},
                            {"inputs", list_of(std::move(inputs))},
                            {"outputs", list_of(std::move(outputs))},
                            {"metadata", dict_of({})}}));
}

Value rush_tracer::encode_tree(const Value& value, Values& leaves) {
  const bool is_dict = value->kind == RUSH_VALUE_DICT;
  Value type, context;
  Values keys, children;
  if (is_dict || value->kind == RUSH_VALUE_LIST || value->kind == RUSH_VALUE_TUPLE) {
    for (size_t i = 0; i < value->items.size(); ++i) {
      is_dict&& i % 2 == 0 ? keys.push_back(value->items[i])
                           : children.push_back(encode_tree(value->items[i], leaves));
    }
    type = text(std::string("builtins.") + value_kind_name(value->kind));
    context = text(is_dict ? write_json(*list_of(std::move(keys))) : "null");
  } else {
    leaves.push_back(value);
  }
  return dict_of(
      {{"type", type}, {"context", context}, {"children_spec", list_of(std::move(children))}});
}

Archive rush_tracer::finish(const Value& result) {
  record_pending_view();
  for (const auto& [address, traced] : tensors_) check_unchanged(traced);
  for_each_tensor({&result, 1}, [&](const Tensor& tensor) { track_operand(tensor); });
  for (const auto& [bytes, copy, write_count] : std::exchange(backups_, {})) {
    if (count_writes(*bytes) == write_count) continue;
    copy_elements(bytes, copy);
    ++bytes->storage->hidden_writes;
  }
  Values leaves, inputs, outputs, input_specs, output_specs;
  const Value out_spec = spec_text(encode_tree(result, leaves)), nothing = dict_of({});
  for (const Value& leaf : leaves) {
    output_specs.push_back(
        one("user_output", one("arg", outputs.emplace_back(encode_argument(leaf, "", false)))));
  }
  // PyTorch wants parameters, buffers and constants in that order.
  for (const auto kind : {NamedTensor::kParameter, NamedTensor::kBuffer, NamedTensor::kConstant}) {
    for (size_t i = 0; i < state_.size(); ++i) {
      if (state_[i].kind != kind) continue;
      inputs.push_back(one("as_tensor", state_references_[i]));
      input_specs.push_back(state_spec(state_[i], state_references_[i]));
    }
  }
  for (const Value& input : inputs_) {
    const Value name = text("constant_input_" + std::to_string(inputs.size()));
    input_specs.push_back(io::find_item(*input, "as_tensor")
                              ? one("user_input", one("arg", input))
                              : one("constant_input", dict_of({{"name", name}, {"value", input}})));
    inputs.push_back(input);
  }
  const Value graph = dict_of({{"inputs", list_of(inputs)},
                               {"outputs", list_of(outputs)},
                               {"nodes", list_of(nodes_)},
                               {"tensor_values", shapes_},
                               {"sym_int_values", nothing},
                               {"sym_bool_values", nothing}});
  const Value call = dict_of({{"inputs", list_of({})},
                              {"outputs", list_of({})},
                              {"in_spec", in_spec_},
                              {"out_spec", out_spec},
                              {"forward_arg_names", list_of(names_)}});
  const Value module = dict_of(
      {{"graph", graph},
       {"signature",
        dict_of({{"input_specs", list_of(input_specs)}, {"output_specs", list_of(output_specs)}})},
       {"module_call_graph", list_of({dict_of({{"fqn", text("")}, {"signature", call}})})}});
  Archive archive{
      dict_of({{"graph_module", mode_.empty() ? module : set_metadata(module, kModeKey, mode_)},
               {"opset_version", one("aten", integer(10))},
               {"range_constraints", nothing},
               {"verifiers", list_of({text("TRAINING")})},
               {"schema_version",
                dict_of({{"major", integer(kMajorVersion)}, {"minor", integer(kMinorVersion)}})}}),
      state_, ""};
  io::write_torch(*samples_).write_to(
      [&](std::string_view bytes) { archive.sample_inputs += bytes; });
  return archive;
}
