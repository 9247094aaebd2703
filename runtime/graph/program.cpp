// See torch/_export/serde/schema.py.
#include "graph/program.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "graph/nodes.h"

namespace rush::graph {
namespace {

using io::quote, io::reject;

constexpr std::string_view kHigherOrder = "torch.ops.higher_order.";
// These state what the inputs' checks and the ops' own already ensure.
constexpr std::string_view kNotes[] = {"_assert_tensor_metadata", "sym_constrain_range",
                                       "sym_constrain_range_for_size"};

bool strip(std::string_view& text, std::string_view prefix) {
  const bool has_prefix = text.starts_with(prefix);
  if (has_prefix) text.remove_prefix(prefix.size());
  return has_prefix;
}

// The name of the value that an argument refers to, if it does.
std::optional<Field> name_in(const Field& argument) {
  if (argument.name() == "as_tensor") return argument["name"];
  return argument.name().starts_with("as_sym_") && argument.name().back() != 's'
             ? argument.find("as_name")
             : std::nullopt;
}

class Reader {
 public:
  Reader(Graph& graph, std::vector<std::string>& unsupported)
      : graph_(graph), unsupported_(unsupported) {}

  Slot new_input() { return graph_.inputs.emplace_back(graph_.slot_count++); }

  // Adds the steps of a graph that takes `inputs`, and returns its outputs.
  std::vector<Operand> add(const Field& graph, std::span<const Operand> inputs) {
    Names outer = std::exchange(names_, {});
    const std::vector<Field> parameters = graph["inputs"].items();
    if (parameters.size() != inputs.size()) graph.fail("given the inputs that it takes");
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (const auto name = name_in(parameters[i].choice())) names_[name->text()] = inputs[i];
    }
    TensorMetas metas;
    for (const Field& meta : graph["tensor_values"].items()) metas.emplace(meta.name(), meta);
    for (const Field& node : graph["nodes"].items()) add_node(node, metas);
    std::vector<Operand> outputs;
    for (const Field& output : graph["outputs"].items())
      outputs.push_back(operand(output.choice()));
    names_ = std::move(outer);
    return outputs;
  }

  void add_write(const Operand& target, const Operand& source) {
    Step& step = add_step({.name = "the update of a buffer or input", .op = &find_op("copy_")});
    step.arguments = {target, source};
    step.is_untracked = true;
  }

  void lack(std::string what) {
    constexpr size_t kMostListed = 1000;
    if (unsupported_.size() < kMostListed && !std::ranges::count(unsupported_, what)) {
      unsupported_.push_back(std::move(what));
    }
  }

 private:
  using Names = std::unordered_map<std::string_view, Operand>;
  using TensorMetas = std::unordered_map<std::string_view, Field>;

  Step& add_step(Step step) {
    step.is_untracked = is_untracked_;
    for (const auto& [device_type, dtype] : autocast_) {
      if (const auto rule = find_autocast_rule(step.name, device_type, dtype))
        step.autocast.push_back(*rule);
    }
    return graph_.steps.emplace_back(std::move(step));
  }

  Operand named(const Field& name) const {
    const auto found = names_.find(name.text());
    if (found == names_.end()) {
      reject("the file is damaged: ", quote(name.text()), " is used before it is made");
    }
    // Lists of names that stand for lists could double in size with each node.
    if (!found->second.items.empty()) name.fail("the name of a single value");
    return found->second;
  }

  Operand operand(const Field& argument) {
    const std::string_view kind = argument.name();
    if (const auto name = name_in(argument)) return named(*name);
    if (kind == "as_name") return named(argument);
    if (kind == "as_optional_tensor") return operand(argument.choice());
    if (Value constant = read_constant(argument)) return {.constant = std::move(constant)};
    if (kind != "as_tensors" && kind != "as_optional_tensors" && !kind.starts_with("as_sym_")) {
      lack("an argument of the kind " + quote(kind));
      return {};
    }
    Operand list;
    for (const Field& item : argument.items()) {
      list.items.push_back(kind == "as_tensors" ? named(item["name"]) : operand(item.choice()));
    }
    if (list.items.empty()) list.constant = list_of({});
    return list;
  }

  // The names of a node's results. One that the graph does not want is empty.
  static std::vector<std::string_view> result_names(const Field& node) {
    std::vector<std::string_view> names;
    for (const Field& output : node["outputs"].items()) {
      const Field chosen = output.choice();
      if (chosen.name() == "as_tensors") {
        for (const Field& item : chosen.items()) names.push_back(item["name"].text());
      } else {
        const auto name = name_in(chosen);
        names.push_back(name ? name->text() : "");
      }
    }
    return names;
  }

  void add_node(const Field& node, const TensorMetas& metas) {
    const std::string_view target = node["target"].text();
    const std::vector<Field> inputs = node["inputs"].items();
    const std::vector<std::string_view> results = result_names(node);
    std::string_view name = target;
    if (strip(name, kHigherOrder) && name.starts_with("wrap_with_")) {
      if (add_wrapped(name, node["inputs"], results)) return;
    }
    Step step{.name = std::string(target)};
    if (target.starts_with(kHigherOrder) && name == "cond") {
      read_branch(step, node["inputs"]);
    } else if (!target.starts_with(kHigherOrder) && strip(name, "torch.ops.")) {
      if (name.ends_with(".default")) name.remove_suffix(8);
      const std::string qualified(name);
      strip(name, "aten.");
      if (std::ranges::count(kNotes, name)) return;
      step.name = name;
      if (!read_op(step, inputs)) lack(qualified);
    } else if (const auto* function =
                   target.starts_with(kHigherOrder) ? nullptr : find_number_function(name);
               function && function->arity == inputs.size()) {
      step.kind = Step::kNumber;
      step.function = function;
      for (const Field& input : inputs) step.arguments.push_back(operand(input["arg"].choice()));
    } else {
      strip(name = target, "torch.ops.");
      lack(std::string(name));
    }
    for (const std::string_view result : results) {
      names_[result] = {step.results.emplace_back(graph_.slot_count++)};
    }
    if (const auto meta = results.empty() ? metas.end() : metas.find(results[0]);
        meta != metas.end())
      step.result_rank = std::ssize(meta->second["sizes"].items());
    step.has_own_version = step.name == "detach" && !get_metadata(node, kOwnVersionKey).empty();
    if (!get_metadata(node, kFixedSizesKey).empty()) {
      for (const std::string_view result : results) {
        if (!metas.contains(result)) node.fail("a node whose results have sizes");
        Ints& sizes = step.fixed_sizes.emplace_back();
        for (const Field& size : metas.at(result)["sizes"].items())
          sizes.push_back(size["as_int"].integer());
      }
    }
    add_step(std::move(step));
  }

  bool read_op(Step& step, const std::vector<Field>& inputs) {
    step.op = try_find_op(step.name);
    // The runtime's own helpers trust their arguments, so a file cannot call them.
    if (!step.op || step.op->overload->is_internal) step.op = find_variant("_exported", step.name);
    if (!step.op) return false;
    const auto parameters = step.op->overload->parameters;
    step.arguments.resize(parameters.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      constexpr int64_t kPositional = 1;
      const auto kind = inputs[i].find("kind");
      const auto is_named = [&](const OpParameter& p) {
        return p.name == inputs[i]["name"].text();
      };
      size_t place = std::ranges::find_if(parameters, is_named) - parameters.begin();
      if (place == parameters.size() && kind && kind->integer() == kPositional) place = i;
      if (place >= parameters.size()) return false;
      step.arguments[place] = operand(inputs[i]["arg"].choice());
    }
    return true;
  }

  void read_branch(Step& step, const Field& inputs) {
    step.kind = Step::kBranch;
    step.arguments = operand(inputs.at(3)["arg"].choice()).items;
    for (size_t side : {1, 2}) {
      Reader inner(step.branches.emplace_back(), unsupported_);
      inner.autocast_ = autocast_;
      std::vector<Operand> parameters(step.arguments.size());
      for (Operand& parameter : parameters) parameter.slot = inner.new_input();
      inner.graph_.outputs = inner.add(inputs.at(side)["arg"]["as_graph"]["graph"], parameters);
    }
    step.arguments.insert(step.arguments.begin(), operand(inputs.at(0)["arg"].choice()));
  }

  // A block under no_grad or autocast joins the graph, with each of its steps marked.
  bool add_wrapped(std::string_view name, const Field& inputs,
                   std::span<const std::string_view> results) {
    const auto outer = std::pair{is_untracked_, autocast_};
    const auto setting = [&](size_t place) { return inputs.at(place)["arg"].choice(); };
    size_t settings = 1;
    if (name == "wrap_with_set_grad_enabled") {
      is_untracked_ = !setting(0).flag();
    } else if (name == "wrap_with_autocast") {
      settings = 4;
      // A region for another type of device affects no tensor here.
      if (const std::string_view device = setting(0).text(); device == "cpu" || device == "cuda") {
        const int8_t type = parse_device(std::string(device)).type;
        const DType default_dtype = type == RUSH_CPU ? DType::bfloat16 : DType::float16;
        autocast_.try_emplace(type, default_dtype);
        if (setting(1).name() != "as_none") autocast_[type] = setting(1).dtype();
        if (!setting(2).flag()) autocast_.erase(type);
      }
    } else {
      return false;
    }
    std::vector<Operand> arguments;
    for (size_t i = settings + 1, count = inputs.items().size(); i < count; ++i)
      arguments.push_back(operand(setting(i)));
    const std::vector<Operand> outputs = add(setting(settings)["graph"], arguments);
    for (size_t i = 0; i < results.size() && i < outputs.size(); ++i)
      names_[results[i]] = outputs[i];
    std::tie(is_untracked_, autocast_) = outer;
    return true;
  }

  Graph& graph_;
  std::vector<std::string>& unsupported_;
  Names names_;
  bool is_untracked_ = false;
  std::map<int8_t, DType> autocast_;  // The dtype of the open region, by device type.
};

// The name of the parameter, buffer, constant or input that a spec is about.
std::string_view subject_of(const Field& spec) {
  for (const Field& member : spec.items()) {
    if (member.name().ends_with("_name")) return member.text();
  }
  return "";
}

}  // namespace

bool is_users(const Field& spec) {
  const std::string_view kind = spec.choice().name();
  return kind == "user_input" || kind == "constant_input" || kind == "user_output" ||
         kind == "loss_output";
}

Value read_constant(const Field& argument) {
  // The schema's MemoryFormat counts from 1.
  constexpr MemoryFormat kFormats[] = {MemoryFormat::contiguous_format, MemoryFormat::channels_last,
                                       MemoryFormat::channels_last_3d,
                                       MemoryFormat::preserve_format};
  const std::string_view kind = argument.name();
  if (kind == "as_none") return new_value(RUSH_VALUE_NONE);
  if (kind == "as_int") return to_value(argument.integer());
  if (kind == "as_float") return to_value(argument.real());
  if (kind == "as_bool") return to_value(argument.flag());
  if (kind == "as_string") return to_value(argument.text());
  if (kind == "as_scalar_type") return to_value(argument.dtype());
  if (kind == "as_device") return to_value(argument.device());
  if (kind == "as_complex")
    return to_value(Scalar(argument["real"].real(), argument["imag"].real()));
  if (kind == "as_layout") return argument.integer() == 7 ? to_value(Layout::strided) : Value();
  if (kind == "as_memory_format") {
    const uint64_t place = argument.integer() - 1;
    return place < std::size(kFormats) ? to_value(kFormats[place]) : Value();
  }
  if (kind == "as_sym_int" || kind == "as_sym_float" || kind == "as_sym_bool") {
    return read_constant(argument.choice());
  }
  if (kind == "as_floats") {
    const std::vector<Field> items = argument.items();
    const Tensor vector = empty({std::ssize(items)}, DType::float64);
    std::ranges::transform(items, vector->data<double>(), &Field::real);
    return to_value(vector);
  }
  if (kind != "as_ints" && kind != "as_bools") return {};
  std::vector<Value> items;
  for (const Field& item : argument.items()) {
    items.push_back(read_constant({item.value(), kind.substr(0, kind.size() - 1)}));
  }
  return list_of(std::move(items));
}

const rush_op* find_variant(std::string_view group, std::string name) {
  std::ranges::replace(name, '.', '_');
  return try_find_op(std::string(group) + "." + name);
}

bool is_mutating(const rush_op& op) {
  return op.form != Target::kNone || contains_text(op.schema, "!");
}

const Operand* argument_of(const Step& step, std::string_view name) {
  for (size_t i = 0; step.op && i < step.op->overload->parameters.size(); ++i) {
    if (step.op->overload->parameters[i].name == name) return &step.arguments[i];
  }
  return nullptr;
}

Graph read_graph(const Archive& archive, std::vector<std::string>& unsupported) {
  const Field module = Field(archive.program, "model")["graph_module"];
  Graph graph;
  Reader reader(graph, unsupported);
  std::unordered_map<std::string_view, Operand> state, given;
  for (const NamedTensor& each : archive.state) state[each.name] = {reader.new_input()};
  const auto find = [&](const auto& among, const Field& spec) {
    const auto found = among.find(subject_of(spec));
    if (found != among.end()) return found->second;
    reader.lack("the " + std::string(spec.name()) + " " + quote(subject_of(spec)));
    return Operand();
  };

  std::vector<Operand> inputs;
  for (const Field& spec : module["signature"]["input_specs"].items()) {
    if (!is_users(spec)) {
      inputs.push_back(find(state, spec.choice()));
      continue;
    }
    const auto name = name_in(module["graph"]["inputs"].at(inputs.size()).choice());
    given[name ? name->text() : ""] = inputs.emplace_back(Operand{reader.new_input()});
  }
  const std::vector<Operand> outputs = reader.add(module["graph"], inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Field spec = module["signature"]["output_specs"].at(i), chosen = spec.choice();
    if (is_users(spec)) {
      graph.outputs.push_back(outputs[i]);
    } else if (chosen.name().ends_with("_mutation")) {
      reader.add_write(find(chosen.name().starts_with("user") ? given : state, chosen), outputs[i]);
    } else {
      reader.lack("an output of the kind " + quote(chosen.name()));
    }
  }
  return graph;
}

}  // namespace rush::graph
