// An export stores each op's training flag, but neither the module's mode nor which flags came
// from it. Both are inferred here from the nodes' metadata.
#include <algorithm>
#include <map>
#include <set>

#include "graph/nodes.h"
#include "graph/passes.h"

namespace rush::graph {
namespace {

constexpr const char* kRemedy =
    "; export the model in training mode, or train it without switching modes";

constexpr std::string_view kFlagNames[] = {"train", "training", "use_input_stats"};

// The argument that puts an op in training mode.
struct ModeArgument {
  enum Source : int8_t { kModule, kLiteral, kUnknown };

  std::string_view parameter;
  bool is_training;
  Source source;
};

Value rewrite_nodes(const Value& program, const std::function<Value(const Field&)>& change) {
  return rewritten(program, [&](const Field& field) {
    if (field.name() != "nodes") return field.value();
    std::vector<Value> nodes;
    for (const Field& node : field.items()) nodes.push_back(change(node));
    return list_of(std::move(nodes));
  });
}

std::string_view get_last_item(std::string_view text, char separator) {
  while (text.ends_with(separator)) text.remove_suffix(1);
  return text.substr(text.rfind(separator) + 1);
}

ModeArgument::Source find_source(const Field& node) {
  const std::string_view module_class = get_last_item(get_metadata(node, "nn_module_stack"), ',');
  const std::string_view line = get_last_item(get_metadata(node, "stack_trace"), '\n');
  if (module_class.starts_with("torch.nn.modules.") || contains_text(line, ".training"))
    return ModeArgument::kModule;
  if (contains_text(line, "training=True") || contains_text(line, "training=False"))
    return ModeArgument::kLiteral;
  const bool is_complete_call =
      line.ends_with(')') && (contains_text(line, "dropout(") || contains_text(line, "_norm("));
  const bool has_literal = contains_text(line, " True") || contains_text(line, " False");
  const bool uses_default = std::ranges::count(line, ',') < 2;
  return is_complete_call && !contains_text(line, "train") && (has_literal || uses_default)
             ? ModeArgument::kLiteral
             : ModeArgument::kUnknown;
}

std::optional<ModeArgument> find_mode_argument(const Field& node) {
  // A normalization without running statistics is the same in both modes.
  if (find_argument(node, "momentum", "as_float") &&
      !find_argument(node, "running_mean", "as_tensor"))
    return std::nullopt;
  for (const std::string_view parameter : kFlagNames) {
    if (const auto flag = find_argument(node, parameter, "as_bool"))
      return ModeArgument{parameter, flag->flag(), find_source(node)};
  }
  const auto rate = find_argument(node, "dropout_p", "as_float");
  if (rate && rate->real() > 0) return ModeArgument{"dropout_p", true, find_source(node)};
  return std::nullopt;
}

[[noreturn]] void fail_decomposed(const char* layer) {
  fail(RUSH_RUNTIME_ERROR, "a decomposed export keeps ", layer,
       " for one mode only; export the model in the mode that you need, or without "
       "run_decompositions()");
}

// Decomposing drops the flag, and leaves the steps of just one mode.
void check_not_decomposed(const Field& node) {
  const std::string_view target = node["target"].text(), origin = get_metadata(node, "torch_fn");
  const bool was_dropout =
      (contains_text(origin, "dropout") && !contains_text(target, "dropout")) ||
      (contains_text(origin, "scaled_dot_product") && contains_text(target, "native_dropout"));
  const bool was_batch_norm =
      contains_text(target, "_native_batch_norm_legit") && !target.ends_with("no_stats");
  if (was_dropout || was_batch_norm) fail_decomposed(was_dropout ? "dropout" : "batch norm");
}

// In eval mode, attention passes 0 for its dropout rate, and batch norm 0 for momentum=None.
void check_training_arguments(const Field& node) {
  const std::string_view target = node["target"].text(), origin = get_metadata(node, "torch_fn");
  const auto is_zero = [&](std::string_view parameter) {
    const auto number = find_argument(node, parameter, "as_float");
    return number && number->real() == 0;
  };
  const auto is_attention = [](std::string_view name) {
    return contains_text(name, "scaled_dot_product") || contains_text(name, "multi_head_attention");
  };
  const auto rate = find_argument(node, "dropout_p", "as_float");
  const bool is_dropout_layer = contains_text(get_metadata(node, "nn_module_stack"), ".dropout.");
  const bool lacks_rate =
      ((is_attention(target) || is_attention(origin)) && !(rate && rate->real() > 0)) ||
      (contains_text(target, "dropout") && is_zero("p") && !is_dropout_layer);
  if (lacks_rate || (is_zero("momentum") && find_mode_argument(node))) {
    fail(RUSH_RUNTIME_ERROR, "an export in eval mode does not record ",
         lacks_rate ? "the rate of attention dropout" : "batch norm's momentum=None", kRemedy);
  }
}

// In eval mode dropout returns its argument, so PyTorch gives its name to later uses of that too.
void check_dropout_uses(const Field& graph) {
  std::map<std::string_view, int> uses;
  const auto count_uses = [&](const Field& arguments) {
    rewritten(arguments.value(), [&](const Field& field) {
      const bool is_name = field.name() == "name" && field.value()->kind == RUSH_VALUE_STRING;
      const auto found = is_name ? uses.find(field.text()) : uses.end();
      if (found != uses.end() && ++found->second > 1) {
        fail(RUSH_RUNTIME_ERROR, "an export in eval mode does not record which uses of ",
             io::quote(found->first), " come after its dropout", kRemedy);
      }
      return field.value();
    });
  };
  for (const Field& node : graph["nodes"].items()) {
    if (get_aten_name(node) == "_assert_tensor_metadata") continue;
    if (!get_aten_name(node).starts_with("sym_")) {
      for (const Field& input : node["inputs"].items()) count_uses(input["arg"]);
    }
    const auto argument = find_mode_argument(node);
    if (get_aten_name(node).ends_with("dropout") && argument && !argument->is_training &&
        argument->source != ModeArgument::kLiteral)
      uses[node["outputs"].at(0)["as_tensor"]["name"].text()] = 0;
  }
  count_uses(graph["outputs"]);
}

// The graph's names for the buffers called num_batches_tracked.
std::set<std::string_view> find_batch_counters(const Field& module) {
  std::set<std::string_view> names;
  for (const Field& spec : module["signature"]["input_specs"].items()) {
    const auto buffer = spec.find("buffer");
    if (buffer && (*buffer)["buffer_name"].text().ends_with("num_batches_tracked"))
      names.insert((*buffer)["arg"]["name"].text());
  }
  return names;
}

// A graph as text that is equal for equal computations. It leaves out the updates of batch
// counters, which only training mode has, and numbers the values since those shift their names.
struct NodeTexts {
  explicit NodeTexts(const Field& module) {
    const std::set<std::string_view> counters = find_batch_counters(module);
    for (const Field& node : module["graph"]["nodes"].items()) {
      const auto self = find_argument(node, "self", "as_tensor");
      if (self && counters.contains((*self)["name"].text()) && get_aten_name(node) == "add_.Tensor")
        continue;
      nodes.push_back(node.value());
      flags.emplace_back();
      without_flags.append(node["target"].text());
      for (const Field& input : node["inputs"].items()) {
        const std::string_view name = input["name"].text();
        const bool is_flag = name == "dropout_p" || std::ranges::count(kFlagNames, name) > 0;
        (is_flag ? flags.back() : without_flags).append(name).append(render(input["arg"], false));
      }
      without_flags.append(render(node["outputs"], true));
    }
    without_flags.append(render(module["graph"]["outputs"], false));
  }

  std::string render(const Field& arguments, bool is_definition) {
    return write_json(*rewritten(arguments.value(), [&](const Field& field) {
      if (field.name() != "name" || field.value()->kind != RUSH_VALUE_STRING) return field.value();
      if (is_definition) value_indices.emplace(field.text(), value_indices.size());
      const auto found = value_indices.find(field.text());
      return found == value_indices.end() ? field.value() : to_value(found->second);
    }));
  }

  std::vector<Value> nodes;
  std::vector<std::string> flags;  // For each of `nodes`.
  std::string without_flags;
  std::map<std::string_view, int64_t> value_indices;
};

Value set_argument(const Field& node, std::string_view parameter, std::string_view kind,
                   const Value& value) {
  std::vector<Value> inputs;
  for (const Field& input : node["inputs"].items()) {
    inputs.push_back(input["name"].text() == parameter
                         ? with(input.value(), "arg", dict_of({{kind, value}}))
                         : input.value());
  }
  return with(node.value(), "inputs", list_of(std::move(inputs)));
}

}  // namespace

Value compare_modes(const Value& program, const Value& other) {
  const Field module = Field(program, "model")["graph_module"];
  const NodeTexts texts(module);
  const auto other_texts =
      other ? std::optional<NodeTexts>(Field(other, "model")["graph_module"]) : std::nullopt;
  if (!other_texts || texts.without_flags != other_texts->without_flags) {
    return with(program, "graph_module", set_metadata(module.value(), kSingleModeKey, "true"));
  }
  std::set<const rush_value*> same_nodes;
  for (size_t i = 0; i < texts.flags.size(); ++i) {
    if (!texts.flags[i].empty() && texts.flags[i] == other_texts->flags[i])
      same_nodes.insert(texts.nodes[i].get());
  }
  std::vector<Value> nodes;
  for (const Field& node : module["graph"]["nodes"].items()) {
    nodes.push_back(same_nodes.contains(node.value().get())
                        ? set_metadata(node.value(), kSameInBothModesKey, "true")
                        : node.value());
  }
  const Value graph = with(module["graph"].value(), "nodes", list_of(std::move(nodes)));
  return with(program, "graph_module", with(module.value(), "graph", graph));
}

bool detect_training(const Value& program) {
  const std::string_view mode = get_metadata(Field(program, "model")["graph_module"], kModeKey);
  if (!mode.empty()) return mode == "train";
  int counts[3][2] = {};  // By source and flag.
  rewrite_nodes(program, [&](const Field& node) {
    if (const auto found = find_mode_argument(node)) ++counts[found->source][found->is_training];
    return node.value();
  });
  const auto &certain = counts[ModeArgument::kModule], &unknown = counts[ModeArgument::kUnknown];
  // A training model may have frozen layers, and an evaluating one dropout that is always on.
  return certain[true] > 0 || (certain[false] == 0 && unknown[true] > 0 && unknown[false] == 0);
}

Value switch_training(const Value& program) {
  const Field module = Field(program, "model")["graph_module"];
  if (get_metadata(module, kModeKey) == "none") return program;
  const bool mode = !detect_training(program);
  if (!get_metadata(module, kSingleModeKey).empty()) {
    fail(RUSH_RUNTIME_ERROR, "the traced module runs other ops in ", mode ? "training" : "eval",
         " mode; trace and save it in that mode");
  }
  std::set<std::string_view> counters = find_batch_counters(module);
  const Value switched = rewrite_nodes(module.value(), [&](const Field& node) {
    check_not_decomposed(node);
    if (!get_metadata(node, kSameInBothModesKey).empty()) return node.value();
    if (mode) check_training_arguments(node);
    const auto self = find_argument(node, "self", "as_tensor");
    if (self && get_aten_name(node) == "add_.Tensor" && counters.contains((*self)["name"].text())) {
      counters.insert(node["outputs"].at(0)["as_tensor"]["name"].text());
      return set_argument(node, "other", "as_int", to_value(int64_t{mode}));
    }
    const auto argument = find_mode_argument(node);
    if (!argument || argument->source == ModeArgument::kLiteral || argument->is_training == mode)
      return node.value();
    return argument->parameter == "dropout_p"
               ? set_argument(node, "dropout_p", "as_float", to_value(0.0))
               : set_argument(node, argument->parameter, "as_bool", to_value(mode));
  });
  if (mode && get_metadata(module, kModeKey).empty()) {
    check_dropout_uses(module["graph"]);
    // Decomposing in eval mode removes dropout and leaves no sign of it.
    const auto verifiers = Field(program, "model").find("verifiers");
    for (const Field& verifier : verifiers ? verifiers->items() : std::vector<Field>()) {
      if (verifier.text() == "ATEN") fail_decomposed("dropout");
    }
  }
  return with(program, "graph_module", set_metadata(switched, kModeKey, mode ? "train" : "eval"));
}

}  // namespace rush::graph
