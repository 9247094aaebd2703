// A float32 export writes `x.to(torch.float32)` and `x.to(y.dtype)` alike. Conversion to a narrower
// dtype therefore keeps every such cast, so no value has less range than in the module. It adds a
// cast to the narrow dtype only where an op needs one, and at the outputs.
#include <algorithm>
#include <cmath>
#include <map>

#include "graph/autocast.h"
#include "graph/nodes.h"
#include "graph/passes.h"
#include "graph/program.h"

namespace rush::graph {
namespace {

// What becomes of a tensor of the old dtype.
enum class Precision : int8_t {
  kNarrow,      // It has the new dtype.
  kConstant,    // As kIncidental, and it depends on no floating-point input or parameter.
  kIncidental,  // It keeps the old one, though the module probably gives it the new one.
  kExplicit,    // It keeps the old one, as it does in the module.
};
using Precisions = std::vector<std::optional<Precision>>;  // Empty for a tensor of another dtype.

// Masks are filled with the dtype's lowest value.
Value convert_extremes(const Value& document, DType from, DType to) {
  return rewritten(document, [&](const Field& field) {
    const double real = field.value()->scalar.real();
    const bool is_extreme = field.name() == "as_float" && std::abs(real) == largest_finite(from);
    return is_extreme ? to_value(std::copysign(largest_finite(to), real)) : field.value();
  });
}

Value replace_dtype(const Value& program, DType from, DType to) {
  const Scalar old_code = dtype_record(from)->scalar;
  return rewritten(convert_extremes(program, from, to), [&](const Field& field) {
    const Value value = field.value();
    const bool is_dtype = field.name() == "dtype" || field.name() == "as_scalar_type";
    return is_dtype && value->kind == RUSH_VALUE_INT && value->scalar == old_code ? dtype_record(to)
                                                                                  : value;
  });
}

// Replaces each tensor name in an argument, or a list of them. Subgraphs stay as they are.
Value rename_tensors(const Field& argument, const std::function<std::string(std::string)>& rename) {
  const Value value = argument.value();
  if (value->items.empty() || argument.name() == "as_graph") return value;
  if (value->kind == RUSH_VALUE_DICT && argument.find("name") && !argument.find("arg"))
    return with(value, "name",
                to_value(std::string_view(rename(std::string(argument["name"].text())))));
  const Value copy = shallow_copy(*value);
  const size_t stride = value->kind == RUSH_VALUE_DICT ? 2 : 1;
  size_t index = stride - 1;
  for (const Field& item : argument.items()) {
    copy->items[index] = rename_tensors(item, rename);
    index += stride;
  }
  return copy;
}

std::vector<std::string> list_tensors(const Field& argument) {
  std::vector<std::string> names;
  rename_tensors(argument, [&](std::string name) { return names.emplace_back(name); });
  return names;
}

bool is_cast(const Field& node) {
  return get_aten_name(node).starts_with("to.") || get_aten_name(node) == "_to_copy";
}

bool copies_dtype(const Field& node) {
  return get_aten_name(node) == "type_as" || get_aten_name(node) == "to.other";
}

class GraphNarrower {
 public:
  // What happens to the outputs of the model, of a branch, and of a grad-mode or autocast region.
  enum class Exit : int8_t { kNarrowIncidental, kWiden, kKeep };

  GraphNarrower(const Field& graph, DType from, DType to) : graph_(graph), from_(from), to_(to) {
    for (const Field& meta : graph["tensor_values"].items())
      metas_.emplace(meta.name(), meta.value());
  }

  // `inputs` and `outputs` have an entry per tensor.
  Value convert_graph(const Precisions& inputs, Exit exit, Precisions& outputs) {
    const std::vector<std::string> names = list_tensors(graph_["inputs"]);
    for (size_t i = 0; i < names.size() && i < inputs.size(); ++i)
      set_precision(names[i], inputs[i]);
    const std::vector<Field> nodes = graph_["nodes"].items();
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (get_aten_name(nodes[i]) != "_assert_tensor_metadata") {
        convert_node(nodes[i]);
      } else if (i + 1 == nodes.size() || !is_cast(nodes[i + 1])) {
        restore_removed_cast(nodes[i]);
      }
    }
    outputs.clear();
    const Value results = rename_tensors(graph_["outputs"], [&](std::string name) {
      name = resolve_name(name);
      if (exit == Exit::kWiden) name = cast_tensor(name, Precision::kIncidental);
      if (exit == Exit::kNarrowIncidental && find_precision(name) != Precision::kExplicit)
        name = cast_tensor(name, Precision::kNarrow);
      outputs.push_back(find_precision(name));
      return name;
    });
    const Value metas = new_value(RUSH_VALUE_DICT);
    for (const auto& [name, meta] : metas_) {
      const bool is_narrow = find_precision(name) == Precision::kNarrow;
      metas->items.push_back(to_value(std::string_view(name)));
      metas->items.push_back(is_narrow ? with(meta, "dtype", dtype_record(to_)) : meta);
    }
    const Value graph = with(graph_.value(), "nodes", list_of(std::move(nodes_)));
    return with(with(graph, "outputs", results), "tensor_values", metas);
  }

 private:
  std::optional<Precision> find_precision(const std::string& name) const {
    const auto found = precisions_.find(name);
    return found == precisions_.end() ? std::nullopt : std::optional(found->second);
  }

  void set_precision(const std::string& name, std::optional<Precision> precision) {
    const auto meta = metas_.find(name);
    if (meta != metas_.end() && Field(meta->second, name)["dtype"].dtype() == from_)
      precisions_[name] = precision.value_or(Precision::kExplicit);
  }

  std::string resolve_name(const std::string& name) const {
    const auto found = replacements_.find(name);
    return found == replacements_.end() ? name : found->second;
  }

  // Returns `name` if the tensor needs no cast.
  std::string cast_tensor(const std::string& name, Precision precision) {
    const auto current = find_precision(name);
    const bool is_narrow = precision == Precision::kNarrow;
    if (!current || (*current == Precision::kNarrow) == is_narrow) return name;
    std::string result = name + "_cast" + std::to_string(nodes_.size());
    while (metas_.contains(result)) result += "_";
    const auto encode_tensor = [](std::string_view tensor) {
      return dict_of({{"as_tensor", dict_of({{"name", to_value(tensor)}})}});
    };
    const auto encode_input = [](std::string_view parameter, Value argument, int64_t kind) {
      return dict_of({{"name", to_value(parameter)}, {"arg", argument}, {"kind", to_value(kind)}});
    };
    const Value dtype = dict_of({{"as_scalar_type", dtype_record(is_narrow ? to_ : from_)}});
    nodes_.push_back(dict_of(
        {{"target", to_value(std::string_view("torch.ops.aten._to_copy.default"))},
         {"inputs",
          list_of({encode_input("self", encode_tensor(name), 1), encode_input("dtype", dtype, 2)})},
         {"outputs", list_of({encode_tensor(result)})},
         {"metadata", dict_of({})}}));
    metas_[result] = metas_.at(name);
    precisions_[result] = precision;
    return result;
  }

  // A cast of what was cast to the old dtype already is taken to be the cast back.
  static Precision infer_cast_precision(Precision input) {
    if (input == Precision::kConstant) return input;
    return input == Precision::kExplicit ? Precision::kIncidental : Precision::kExplicit;
  }

  // run_decompositions() removes a cast that changes nothing, and leaves the assertion before it.
  void restore_removed_cast(const Field& assertion) {
    for (const std::string& original : list_tensors(assertion["inputs"])) {
      const std::string name = resolve_name(original);
      const auto input = find_precision(name);
      if (!input) continue;
      const Precision precision = infer_cast_precision(*input);
      precisions_[replacements_[original] = cast_tensor(name, precision)] = precision;
      if (precision == Precision::kExplicit) upcast_uses_[replacements_[original]] = 0;
    }
  }

  // The precision of a node's results, and the one that its operands are cast to, if any.
  struct Decision {
    std::optional<Precision> result, operands = {};
  };

  Decision decide_precision(const Field& node, const Precisions& operands) const {
    const std::string_view name = get_aten_name(node);
    const rush_op* op = try_find_op(name);
    const std::string_view schema = op ? op->schema : "", origin = get_metadata(node, "torch_fn");
    const bool writes = op && is_mutating(*op);
    const std::optional<Precision> first = operands.empty() ? std::nullopt : operands[0];
    if (const auto dtype = find_argument(node, "dtype", "as_scalar_type"); dtype && !writes) {
      if (origin.ends_with(".float") || origin.ends_with(".double")) return {Precision::kExplicit};
      const bool is_factory = name.starts_with("new_") || contains_text(name, "_like");
      if (!first || is_factory) return {Precision::kConstant};
      if (name == "to.dtype_layout") return {std::max(*first, Precision::kIncidental)};
      return {is_cast(node) ? infer_cast_precision(*first) : Precision::kExplicit};
    }
    if (copies_dtype(node)) return {operands.empty() ? first : operands.back()};
    if (writes) {
      // Writes through indices need one dtype. Pointwise ones promote.
      const bool has_indices = std::ranges::count(operands, std::optional<Precision>()) > 0;
      return {first, has_indices ? first : std::nullopt};
    }
    if (contains_text(schema, "(a")) return {first};
    const bool has_narrow = std::ranges::count(operands, Precision::kNarrow) > 0;
    // Batch norm writes to its statistics, so those cannot be replaced by a cast.
    if (has_narrow &&
        (is_lower_precision_op(name) || find_argument(node, "running_mean", "as_tensor")))
      return {Precision::kNarrow, Precision::kNarrow};
    const auto widest = operands.empty() ? first : std::ranges::max(operands);
    return {has_narrow && widest == Precision::kConstant ? Precision::kIncidental : widest, widest};
  }

  // A cast that changes nothing returns its argument, so an export gives the cast's name to later
  // uses of that argument too. A residual connection, or type_as's `other`, is taken to be one.
  void discount_renamed_operands(const Field& node, const std::vector<std::string>& names,
                                 Precisions& operands) {
    const bool has_narrow = std::ranges::count(operands, Precision::kNarrow) > 0;
    for (size_t i = 0; i < names.size(); ++i) {
      const auto uses = upcast_uses_.find(names[i]);
      if (uses == upcast_uses_.end() || uses->second++ == 0 || !operands[i]) continue;
      if (has_narrow || (i > 0 && copies_dtype(node))) operands[i] = Precision::kIncidental;
    }
  }

  void convert_node(const Field& node) {
    Precisions operands, results;
    Value inputs = rename_tensors(node["inputs"], [&](std::string name) {
      operands.push_back(find_precision(name = resolve_name(name)));
      return name;
    });
    const std::vector<std::string> names = list_tensors(node["outputs"]);
    if (contains_text(node["target"].text(), "higher_order")) {
      inputs = convert_subgraphs({inputs, "inputs"}, results);
    } else {
      discount_renamed_operands(node, list_tensors({inputs, "inputs"}), operands);
      const Decision decision = decide_precision(node, operands);
      if (is_cast(node) && decision.result == Precision::kExplicit && !names.empty())
        upcast_uses_[names[0]] = 0;
      results.assign(names.size(), decision.result);
      if (decision.operands) {
        inputs = rename_tensors({inputs, "inputs"}, [&](std::string name) {
          return cast_tensor(name, *decision.operands);
        });
      }
      if (decision.result != Precision::kExplicit) inputs = convert_extremes(inputs, from_, to_);
    }
    for (size_t i = 0; i < names.size() && i < results.size(); ++i)
      set_precision(names[i], results[i]);
    nodes_.push_back(with(node.value(), "inputs", inputs));
  }

  Value convert_subgraphs(const Field& inputs, Precisions& results) {
    const auto has_graph = [](const Field& input) { return bool(input["arg"].find("as_graph")); };
    const bool is_branch = std::ranges::count_if(inputs.items(), has_graph) > 1;
    const Exit exit = is_branch ? Exit::kWiden : Exit::kKeep;
    Precisions operands;
    // run_decompositions() leaves no sign of a branch's upcasts, so a branch keeps the old dtype.
    const Value widened = rename_tensors(inputs, [&](std::string name) {
      if (is_branch) name = cast_tensor(name, Precision::kIncidental);
      operands.push_back(find_precision(name));
      return name;
    });
    std::vector<Value> converted;
    for (const Field& input : Field(widened, "inputs").items()) {
      converted.push_back(input.value());
      if (!has_graph(input)) continue;
      const Field argument = input["arg"]["as_graph"], graph = argument["graph"];
      // A subgraph takes the node's last tensors. A branch's predicate comes before those.
      const size_t count = std::min(operands.size(), list_tensors(graph["inputs"]).size());
      operands.erase(operands.begin(), operands.end() - count);
      const Value body = GraphNarrower(graph, from_, to_).convert_graph(operands, exit, results);
      converted.back() = with(input.value(), "arg",
                              dict_of({{"as_graph", with(argument.value(), "graph", body)}}));
    }
    return list_of(std::move(converted));
  }

  const Field graph_;
  const DType from_, to_;
  std::map<std::string, Value> metas_;
  std::map<std::string, Precision> precisions_;
  std::map<std::string, std::string> replacements_;
  std::map<std::string, int> upcast_uses_;
  std::vector<Value> nodes_;
};

}  // namespace

Value convert_dtype(const Value& program, DType from, DType to) {
  if (from == to) return program;
  if (!is_narrowing(from, to)) return replace_dtype(program, from, to);
  const Field module = Field(program, "model")["graph_module"], signature = module["signature"];
  Precisions inputs, outputs;
  size_t index = 0;
  for (const Field& input : module["graph"]["inputs"].items()) {
    const bool is_constant = bool(signature["input_specs"].at(index++).find("tensor_constant"));
    inputs.insert(inputs.end(), list_tensors(input).size(),
                  is_constant ? Precision::kConstant : Precision::kNarrow);
  }
  const Value graph = GraphNarrower(module["graph"], from, to)
                          .convert_graph(inputs, GraphNarrower::Exit::kNarrowIncidental, outputs);
  const std::vector<std::string> names = list_tensors(Field(graph, "graph")["outputs"]);
  index = 0;
  const Value specs = rename_tensors(signature["output_specs"], [&](std::string name) {
    return index < names.size() ? names[index++] : name;
  });
  const Value converted = with(module.value(), "graph", graph);
  return with(program, "graph_module",
              with(converted, "signature", with(signature.value(), "output_specs", specs)));
}

}  // namespace rush::graph
