#include "graph/signature.h"

#include <algorithm>
#include <charconv>

#include "graph/program.h"

namespace rush::graph {
namespace {

constexpr size_t kLongestPath = 1000, kMostLeaves = 20'000;

bool is_same(const rush_value& a, const rush_value& b) {
  const bool are_nan = a.scalar != a.scalar && b.scalar != b.scalar;
  return a.kind == b.kind && a.bytes == b.bytes && (a.scalar == b.scalar || are_nan);
}

std::string shown(const rush_value& value) {
  if (value.tensor) return describe(value.tensor->dtype) + describe(value.tensor->sizes);
  if (value.kind == RUSH_VALUE_STRING) return "'" + value.bytes + "'";
  const bool is_number = value.kind >= RUSH_VALUE_BOOL && value.kind <= RUSH_VALUE_COMPLEX;
  return is_number ? describe(value.scalar) : value_kind_name(value.kind);
}

// See torch.utils._pytree.treespec_dumps.
Tree read_tree(const Field& spec) {
  Tree tree;
  const auto type = spec.find("type");
  if (!type) return tree;
  for (const Field& child : spec["children_spec"].items())
    tree.children.push_back(read_tree(child));
  tree.kind = type->text().ends_with("list") ? RUSH_VALUE_LIST : RUSH_VALUE_TUPLE;
  const auto context = spec.find("context");
  if (!context || !context->value()->bytes.starts_with('[')) return tree;
  Value keys = parse_json(context->text(), "context");
  // A dataclass lists its fields, and then those that were None.
  if (!keys->items.empty() && keys->items[0]->kind == RUSH_VALUE_LIST) keys = Value(keys->items[0]);
  if (keys->items.size() == tree.children.size()) {
    tree.kind = RUSH_VALUE_DICT;
    tree.keys = keys->items;
  }
  return tree;
}

size_t leaf_count(const Tree& tree) {
  size_t count = tree.kind == RUSH_VALUE_NONE;
  for (const Tree& child : tree.children) count += leaf_count(child);
  return count;
}

Tree read_spec(const Field& text) {
  const Value spec = parse_json(text.text(), text.name());
  const Tree tree = read_tree(Field(spec, text.name()).at(1));
  if (leaf_count(tree) > kMostLeaves) {
    io::reject("a model has at most ", kMostLeaves, " inputs, and as many outputs");
  }
  return tree;
}

std::string step_to(const Tree& tree, size_t child) {
  return "[" + (tree.keys.empty() ? std::to_string(child) : shown(*tree.keys[child])) + "]";
}

// Each leaf repeats the path that leads to it.
void check_path(const std::string& path) {
  if (path.size() > kLongestPath) {
    io::reject("an input or output has a name of more than ", kLongestPath, " characters");
  }
}

// Calls visit(path, the same with attributes in place of names) for each leaf.
void each_leaf(const Tree& tree, const std::string& path, const std::string& dotted, auto&& visit) {
  check_path(path);
  if (tree.kind == RUSH_VALUE_NONE) visit(path, dotted);
  for (size_t i = 0; i < tree.children.size(); ++i) {
    const std::string step = step_to(tree, i);
    const bool is_named = !tree.keys.empty() && tree.keys[i]->kind == RUSH_VALUE_STRING;
    each_leaf(tree.children[i], path + step, dotted + (is_named ? "." + tree.keys[i]->bytes : step),
              visit);
  }
}

const Value* item_under(const rush_value& dict, const rush_value& key) {
  for (size_t i = 0; i < dict.items.size(); i += 2) {
    if (is_same(*dict.items[i], key)) return &dict.items[i + 1];
  }
  return nullptr;
}

void add_leaves(const Tree& tree, const Value& value, const std::string& path,
                std::vector<Value>& leaves) {
  if (tree.kind == RUSH_VALUE_NONE) return leaves.push_back(value);
  const bool is_dict = value->kind == RUSH_VALUE_DICT;
  const bool is_sequence = value->kind == RUSH_VALUE_LIST || value->kind == RUSH_VALUE_TUPLE;
  const size_t count = value->items.size() / (1 + is_dict);
  if (!(tree.kind == RUSH_VALUE_DICT ? is_dict : is_sequence) || count != tree.children.size()) {
    fail(RUSH_TYPE_ERROR, "the input ", path, " must be a ", value_kind_name(tree.kind), " of ",
         tree.children.size(), " items, but got ", shown(*value),
         is_dict || is_sequence ? " of " + std::to_string(count) : "");
  }
  for (size_t i = 0; i < count; ++i) {
    const Value* item = is_dict ? item_under(*value, *tree.keys[i]) : &value->items[i];
    if (!item) fail(RUSH_TYPE_ERROR, "the input ", path, step_to(tree, i), " is missing");
    add_leaves(tree.children[i], *item, path + step_to(tree, i), leaves);
  }
}

Value nested(const Tree& tree, const Value*& next) {
  if (tree.kind == RUSH_VALUE_NONE) return *next++;
  Value container = new_value(tree.kind);
  for (size_t i = 0; i < tree.children.size(); ++i) {
    if (!tree.keys.empty()) container->items.push_back(tree.keys[i]);
    container->items.push_back(nested(tree.children[i], next));
  }
  return container;
}

// Unwraps sympy's "Add(x, Integer(n))" or "Mul(Integer(n), x)" to x, and gives n.
std::optional<int64_t> peel(std::string_view& expression, std::string_view function) {
  constexpr std::string_view kInteger = "Integer(";
  if (!expression.starts_with(function) || !expression.ends_with(')')) return {};
  std::string_view inner = expression.substr(function.size());
  inner.remove_suffix(1);
  const size_t start = inner.starts_with(kInteger) ? 0 : inner.rfind(kInteger);
  if (start == inner.npos) return {};
  int32_t number;
  const char* last = inner.data() + inner.size();
  const auto [end, problem] = std::from_chars(inner.data() + start + kInteger.size(), last, number);
  if (problem != std::errc() || (start ? start < 2 || last - end != 1 : last - end < 3)) return {};
  expression = start ? inner.substr(0, start - 2) : std::string_view(end + 3, last);
  return number;
}

// "s0" from sympy's "Symbol('s0', integer=True)". Any other expression stays as it is.
std::string symbol_in(std::string_view expression) {
  constexpr std::string_view kStart = "Symbol('";
  if (!expression.starts_with(kStart) || expression.find(')') + 1 != expression.size())
    return std::string(expression);
  expression.remove_prefix(kStart.size());
  return std::string(expression.substr(0, expression.find('\'')));
}

}  // namespace

Signature::Signature(const Field& program, std::vector<std::string>& unsupported) {
  const Field module = program["graph_module"];
  const Field call = module["module_call_graph"].at(0)["signature"];
  const Tree given = read_spec(call["in_spec"]);
  if (given.children.size() != 2) call.fail("a pair of positional and named inputs");
  const Tree &positional = given.children[0], &named = given.children[1];
  const auto listed = call.find("forward_arg_names");
  for (size_t i = 0; i < positional.children.size(); ++i) {
    names_.emplace_back(listed ? listed->at(i).text() : "arg_" + std::to_string(i));
  }
  for (const Value& key : named.keys) names_.push_back(key->bytes);
  arguments_ = positional.children;
  arguments_.insert(arguments_.end(), named.children.begin(), named.children.end());
  if (names_.size() != arguments_.size()) call.fail("a pair of positional and named inputs");

  std::map<std::string, size_t> sources;
  for (size_t i = 0; i < names_.size(); ++i) {
    check_path(names_[i]);
    const std::string name = "['" + names_[i] + "']";
    std::vector<std::string> roots{"L" + name, "L['kwargs']" + name};
    // Those that *rest gathers are named rest_0, rest_1 and so on.
    if (const size_t cut = names_[i].rfind('_'); cut != std::string::npos) {
      roots.push_back("L['" + names_[i].substr(0, cut) + "'][" + names_[i].substr(cut + 1) + "]");
    }
    roots.push_back("L['args'][" + std::to_string(i) + "]");
    each_leaf(arguments_[i], "", "", [&](const std::string& path, const std::string& dotted) {
      const size_t place = inputs_.size();
      sources.emplace("L['flat_args'][" + std::to_string(place) + "]", place);
      for (const std::string& root : roots)
        sources.insert({{root + path, place}, {root + dotted, place}});
      inputs_.push_back({names_[i] + path});
    });
  }
  result_ = read_spec(call["out_spec"]);
  each_leaf(result_, "output", "",
            [&](const std::string& path, auto&) { outputs_.push_back({path}); });

  const auto read_leaves = [&](std::vector<Leaf>& leaves, const char* side, const char* specs) {
    size_t count = 0;
    const std::vector<Field> arguments = module["graph"][side].items();
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!is_users(module["signature"][specs].at(i))) continue;
      if (count < leaves.size()) read_leaf(leaves[count], arguments[i], program);
      ++count;
    }
    if (count != leaves.size()) call.fail("in step with the graph");
  };
  read_leaves(inputs_, "inputs", "input_specs");
  read_leaves(outputs_, "outputs", "output_specs");

  const auto guards = program.find("guards_code");
  for (const Field& guard : guards ? guards->items() : std::vector<Field>()) {
    try {
      guards_.emplace_back(guard.text(), sources);
    } catch (const Error&) {
      unsupported.push_back("the guard " + io::quote(guard.text()));
    }
  }
}

void Signature::read_leaf(Leaf& leaf, const Field& argument, const Field& program) {
  const Field chosen = argument.choice(), graph = program["graph_module"]["graph"];
  const auto read_size = [&](const Field& size) -> Dimension {
    if (const auto fixed = size.find("as_int")) return {fixed->integer(), fixed->integer(), ""};
    std::string_view expression = size["as_expr"]["expr_str"].text();
    const int64_t offset = peel(expression, "Add(").value_or(0);
    const int64_t factor = peel(expression, "Mul(").value_or(1);
    if (factor == 0) size.fail("a size");
    Dimension free{0, INT64_MAX, symbol_in(expression), factor, offset};
    if (const auto range = program["range_constraints"].find(free.symbol)) {
      // An export assumes that a free size is at least 2, but PyTorch lets it be 0 or 1.
      const auto least = range->find("min_val"), most = range->find("max_val");
      if (least && least->integer() > 2) free.least = least->integer();
      if (most) free.most = most->integer();
    }
    return free;
  };
  if (chosen.name() == "as_tensor") {
    const Field meta = graph["tensor_values"][chosen["name"].text()];
    leaf.dtype = meta["dtype"].dtype();
    const std::vector<Field> sizes = meta["sizes"].items();
    if (sizes.size() > RUSH_MAX_RANK) meta.fail("a tensor's shape");
    for (const Field& size : sizes) leaf.shape.push_back(read_size(size));
  } else if (chosen.name() == "as_sym_int" && chosen.find("as_name")) {
    leaf.shape.push_back(read_size(graph["sym_int_values"][chosen["as_name"].text()]));
  } else {
    leaf.constant = read_constant(chosen);
  }
}

std::string Signature::describe(const Leaf& leaf) {
  if (leaf.constant) return shown(*leaf.constant);
  std::string sizes;
  for (const auto& [least, most, symbol, factor, offset] : leaf.shape) {
    std::string size = symbol.find('(') == std::string::npos ? symbol : "?";
    if (!symbol.empty() && least > 0) size = std::to_string(least) + " <= " + size;
    if (most < INT64_MAX) size += (symbol.empty() ? "" : " <= ") + std::to_string(most);
    if ((factor != 1 || offset) && size != symbol) size = "(" + size + ")";
    if (factor != 1) size = std::to_string(factor) + " * " + size;
    if (offset) size += (offset > 0 ? " + " : " - ") + std::to_string(std::abs(offset));
    sizes += (sizes.empty() ? "" : ", ") + size;
  }
  if (leaf.dtype) return rush::describe(*leaf.dtype) + "[" + sizes + "]";
  return leaf.shape.empty() ? "a number" : "an int, " + sizes;
}

std::optional<DType> Signature::find_floating_dtype() const {
  for (const Leaf& leaf : inputs_) {
    if (leaf.dtype && category(*leaf.dtype) == Category::floating) return leaf.dtype;
  }
  return std::nullopt;
}

std::string Signature::describe() const {
  std::string text;
  for (const auto& [title, leaves] :
       {std::pair{"Inputs:\n", &inputs_}, {"Outputs:\n", &outputs_}}) {
    text += title;
    for (const Leaf& leaf : *leaves) text += "  " + leaf.path + ": " + describe(leaf) + "\n";
  }
  return text;
}

std::vector<Value> Signature::flatten(std::span<const Value> positional,
                                      const rush_value* named) const {
  const auto refuse = [&](const auto&... cause) {
    std::string all;
    for (const std::string& name : names_) all += (all.empty() ? "" : ", ") + name;
    fail(RUSH_TYPE_ERROR, "the model takes (", all, "), but ", cause...);
  };
  if (positional.size() > names_.size()) refuse("got ", positional.size(), " inputs");
  std::vector<Value> given(positional.begin(), positional.end()), leaves;
  given.resize(names_.size());
  for (size_t i = 0; named && i < named->items.size(); i += 2) {
    const std::string& name = named->items[i]->bytes;
    const size_t place = std::ranges::find(names_, name) - names_.begin();
    if (place == names_.size()) refuse("got ", io::quote(name));
    if (given[place]) refuse("got ", io::quote(name), " twice");
    given[place] = named->items[i + 1];
  }
  for (size_t i = 0; i < given.size(); ++i) {
    if (!given[i]) refuse(io::quote(names_[i]), " is missing");
    add_leaves(arguments_[i], given[i], names_[i], leaves);
  }
  check(leaves);
  return leaves;
}

void Signature::check(std::span<const Value> inputs) const {
  std::map<std::string_view, std::pair<int64_t, const Leaf*>> bound;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Leaf& leaf = inputs_[i];
    const rush_value& value = *inputs[i];
    const auto require = [&](bool holds, const auto&... note) {
      if (holds) return;
      fail(RUSH_RUNTIME_ERROR, "the input ", leaf.path, " must be ", describe(leaf), note...,
           ", but got ", shown(value));
    };
    if (leaf.constant) require(is_same(*leaf.constant, value), ", as when it was exported");
    if (!leaf.dtype && leaf.shape.empty()) continue;
    require(leaf.dtype ? value.tensor && value.tensor->dtype == leaf.dtype
                       : value.kind == RUSH_VALUE_INT);
    const Ints sizes = leaf.dtype ? value.tensor->sizes : Ints{value.scalar.to_int()};
    require(sizes.size() == std::ssize(leaf.shape));
    for (int64_t d = 0; d < sizes.size(); ++d) {
      const auto& [least, most, symbol, factor, offset] = leaf.shape[d];
      require(std::abs(double(sizes[d])) < 0x1p62 && (sizes[d] - offset) % factor == 0);
      const int64_t root = (sizes[d] - offset) / factor;
      require(least <= root && root <= most);
      if (symbol.empty()) continue;
      const auto [known, first] = bound.try_emplace(symbol, root, &leaf).first->second;
      if (known == root) continue;
      require(false, " with size ", int64_t(uint64_t(known) * factor + offset), " at dimension ", d,
              " to match ", first->path);
    }
  }
  for (const Guard& guard : guards_) {
    if (guard.holds(inputs)) continue;
    std::string given;
    for (size_t i = 0; i < inputs.size(); ++i)
      given += ", " + inputs_[i].path + ": " + shown(*inputs[i]);
    fail(RUSH_RUNTIME_ERROR, "the model was exported for inputs where ", guard.text(), ", but got",
         given.substr(!given.empty()));
  }
}

Value Signature::nest(std::span<const Value> outputs) const {
  const Value* next = outputs.data();
  return nested(result_, next);
}

}  // namespace rush::graph
