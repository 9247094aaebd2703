#include "graph/guard.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "io/common.h"
#include "native/properties.h"

namespace rush::graph {
namespace {

struct Operator {
  std::string_view symbol, function;
  int precedence;
};
// A symbol comes before any that starts it.
constexpr Operator kOperators[] = {
    {"or ", "or_", 1}, {"and ", "and_", 2},    {"<<", "lshift", 8},  {">>", "rshift", 8},
    {"==", "eq", 4},   {"!=", "ne", 4},        {"<=", "le", 4},      {">=", "ge", 4},
    {"<", "lt", 4},    {">", "gt", 4},         {"|", "or_", 5},      {"^", "xor", 6},
    {"&", "and_", 7},  {"+", "add", 9},        {"-", "sub", 9},      {"**", "pow", 12},
    {"*", "mul", 10},  {"//", "floordiv", 10}, {"/", "truediv", 10}, {"%", "mod", 10}};
constexpr int kNot = 3, kComparison = 4, kSign = 11, kPower = 12;

}  // namespace

class Guard::Parser {
 public:
  Parser(Guard& guard, const std::map<std::string, size_t>& sources)
      : rest_(guard.text_), terms_(guard.terms_), sources_(sources) {}

  void parse() {
    conditional();
    if (!rest_.empty()) refuse();
  }

 private:
  [[noreturn]] void refuse() const { io::reject("cannot read ", io::quote(rest_)); }

  bool take(std::string_view token) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) refuse();
  }
  void apply(std::string_view function) { terms_.push_back({find_number_function(function)}); }

  void conditional() {
    const size_t start = terms_.size();
    binary(1);
    if (!take("if ")) return;
    const size_t condition = terms_.size();
    binary(1);
    std::rotate(terms_.begin() + start, terms_.begin() + condition, terms_.end());
    expect("else ");
    nested([&] { conditional(); });
    apply("ite");
  }

  void nested(auto parse) {
    if (++depth_ > RUSH_MAX_CHECKPOINT_DEPTH) refuse();
    parse();
    --depth_;
  }

  const Operator* take_operator(int least) {
    take("");
    for (const Operator& each : kOperators) {
      if (rest_.starts_with(each.symbol)) {
        return each.precedence >= least && take(each.symbol) ? &each : nullptr;
      }
    }
    return nullptr;
  }

  void binary(int least) {
    nested([&] { unary(); });
    std::vector<Term> compared;  // The middle of "a <= b <= c".
    while (const Operator* found = take_operator(least)) {
      const bool is_comparison = found->precedence == kComparison;
      const bool is_chained = is_comparison && !compared.empty();
      if (is_chained) terms_.insert(terms_.end(), compared.begin(), compared.end());
      const size_t start = terms_.size();
      nested([&] { binary(found->precedence + (found->precedence != kPower)); });
      compared.assign(is_comparison ? terms_.begin() + start : terms_.end(), terms_.end());
      if (terms_.size() > 4 * rest_size_) refuse();
      apply(found->function);
      if (is_chained) apply("and_");
    }
  }

  void unary() {
    if (take("not ")) {
      binary(kNot);
      apply("not");
    } else if (take("-")) {
      binary(kSign);
      apply("neg");
    } else if (take("(")) {
      conditional();
      expect(")");
    } else if (rest_.starts_with("L[")) {
      source();
    } else if (!rest_.empty() && std::isdigit(static_cast<unsigned char>(rest_[0]))) {
      terms_.push_back({nullptr, number()});
    } else if (const bool is_true = take("True"); is_true || take("False")) {
      terms_.push_back({nullptr, Scalar(is_true)});
    } else {
      call();
    }
  }

  Scalar number() {
    int64_t integer;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), integer);
    if (error != std::errc()) refuse();
    char* real_end;
    const double real = std::strtod(rest_.data(), &real_end);  // The guard's text ends in a null.
    rest_.remove_prefix(std::max<const char*>(end, real_end) - rest_.data());
    return real_end > end ? Scalar(real) : Scalar(integer);
  }

  void call() {
    const size_t length = rest_.find('(');
    const NumberFunction* function = find_number_function(rest_.substr(0, length));
    if (!function || length == rest_.npos) refuse();
    rest_.remove_prefix(length + 1);
    size_t count = 0;
    do {
      conditional();
      // max and min take any number of operands.
      if (++count == function->arity) {
        terms_.push_back({function});
        count = function->arity == 2 ? 1 : function->arity;
      }
    } while (take(","));
    if (terms_.back().function != function || count > function->arity) refuse();
    expect(")");
  }

  void source() {
    // No input's path starts another's, so the only candidate is the last that sorts no later.
    auto found = sources_.upper_bound(std::string(rest_));
    if (found == sources_.begin() || !take((--found)->first)) refuse();
    Term term{.fact = Term::kValue, .input = found->second};
    if (take(".storage_offset()")) {
      term.fact = Term::kOffset;
    } else if (const bool is_size = take(".size()["); is_size || take(".stride()[")) {
      term.fact = is_size ? Term::kSize : Term::kStride;
      term.dim = number().to_int();
      expect("]");
    }
    terms_.push_back(term);
  }

  std::string_view rest_;
  const size_t rest_size_ = rest_.size();
  std::vector<Term>& terms_;
  const std::map<std::string, size_t>& sources_;
  int depth_ = 0;
};

Guard::Guard(std::string_view text, const std::map<std::string, size_t>& sources) : text_(text) {
  constexpr size_t kLongest = 100'000;
  if (text.size() > kLongest) io::reject("the guard is too long");
  Parser(*this, sources).parse();
  int64_t height = 0;
  for (const Term& term : terms_) {
    height -= term.function ? term.function->arity : 0;
    if (height++ < 0) io::reject("a function has too few operands");
  }
}

bool Guard::holds(std::span<const Value> inputs) const {
  List<Scalar, 8> stack;
  for (const Term& term : terms_) {
    Scalar value = term.constant;
    if (term.function) {
      value = term.function->apply(stack.end() - term.function->arity);
      for (size_t i = 0; i < term.function->arity; ++i) stack.pop_back();
    } else if (term.fact != Term::kNothing) {
      const Tensor& tensor = inputs[term.input]->tensor;
      value = !tensor                      ? inputs[term.input]->scalar
              : term.fact == Term::kSize   ? Scalar(native::size(tensor, term.dim))
              : term.fact == Term::kStride ? Scalar(native::stride(tensor, term.dim))
                                           : Scalar(tensor->offset);
    }
    stack.push_back(value);
  }
  return stack.back().is_nonzero();
}

}  // namespace rush::graph
