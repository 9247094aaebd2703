#include "graph/numbers.h"

#include <algorithm>
#include <cmath>

#include "native/builtins.h"

namespace rush::graph {
namespace {

using Operands = const Scalar*;

bool are_whole(Operands x) { return !x[0].is_inexact() && !x[1].is_inexact(); }

Scalar whole(const Scalar& value, double (*round)(double)) {
  return Scalar((value.is_inexact() ? Scalar(round(value.real())) : value).to_int());
}

Scalar floor_quotient(Operands x) {
  if (are_whole(x)) return Scalar(native::floor_quotient(x[0].to_int(), x[1].to_int()));
  return Scalar(std::floor((x[0] / x[1]).real()));
}

Scalar power(Operands x) {
  if (!are_whole(x) || x[1].real() < 0) return Scalar(std::pow(x[0].real(), x[1].real()));
  Scalar product(int64_t{1}), square = x[0];
  for (int64_t left = x[1].to_int(); left > 0; left /= 2) {
    if (left % 2) product = product * square;
    if (left > 1) square = square * square;
  }
  return product;
}

Scalar bits(Operands x, int64_t result) {
  const bool are_bools = std::max(x[0].category(), x[1].category()) == Category::bool_;
  return are_bools ? Scalar(result != 0) : Scalar(result);
}

int shift(const Scalar& count) { return std::clamp<int64_t>(count.to_int(), 0, 63); }

constexpr NumberFunction kFunctions[] = {
    {"add", 2, [](Operands x) { return x[0] + x[1]; }},
    {"sub", 2, [](Operands x) { return x[0] - x[1]; }},
    {"mul", 2, [](Operands x) { return x[0] * x[1]; }},
    {"truediv", 2, [](Operands x) { return x[0] / x[1]; }},
    {"floordiv", 2, floor_quotient},
    {"mod", 2, [](Operands x) { return x[0] - floor_quotient(x) * x[1]; }},
    {"pow", 2, power},
    {"eq", 2, [](Operands x) { return Scalar(x[0] == x[1]); }},
    {"ne", 2, [](Operands x) { return Scalar(x[0] != x[1]); }},
    {"lt", 2, [](Operands x) { return Scalar(x[0] < x[1]); }},
    {"le", 2, [](Operands x) { return Scalar(x[0] <= x[1]); }},
    {"gt", 2, [](Operands x) { return Scalar(x[0] > x[1]); }},
    {"ge", 2, [](Operands x) { return Scalar(x[0] >= x[1]); }},
    {"and_", 2, [](Operands x) { return bits(x, x[0].to_int() & x[1].to_int()); }},
    {"or_", 2, [](Operands x) { return bits(x, x[0].to_int() | x[1].to_int()); }},
    {"xor", 2, [](Operands x) { return bits(x, x[0].to_int() ^ x[1].to_int()); }},
    {"lshift", 2, [](Operands x) { return Scalar(x[0].to_int() << shift(x[1])); }},
    {"rshift", 2, [](Operands x) { return Scalar(x[0].to_int() >> shift(x[1])); }},
    {"max", 2, [](Operands x) { return x[x[0] < x[1]]; }},
    {"min", 2, [](Operands x) { return x[x[1] < x[0]]; }},
    {"ite", 3, [](Operands x) { return x[x[0].is_nonzero() ? 1 : 2]; }},
    {"neg", 1, [](Operands x) { return -x[0]; }},
    {"pos", 1, [](Operands x) { return x[0]; }},
    {"abs", 1, [](Operands x) { return x[0].real() < 0 ? -x[0] : x[0]; }},
    {"not", 1, [](Operands x) { return Scalar(!x[0].is_nonzero()); }},
    {"float", 1, [](Operands x) { return Scalar(x[0].real()); }},
    {"sqrt", 1, [](Operands x) { return Scalar(std::sqrt(x[0].real())); }},
    {"log2", 1, [](Operands x) { return Scalar(std::log2(x[0].real())); }},
    {"int", 1, [](Operands x) { return whole(x[0], std::trunc); }},
    {"trunc", 1, [](Operands x) { return whole(x[0], std::trunc); }},
    {"floor", 1, [](Operands x) { return whole(x[0], std::floor); }},
    {"ceil", 1, [](Operands x) { return whole(x[0], std::ceil); }},
    {"round", 1, [](Operands x) { return whole(x[0], std::nearbyint); }},
};

}  // namespace

const NumberFunction* find_number_function(std::string_view name) {
  name.remove_prefix(name.rfind('.') + 1);
  for (std::string_view prefix : {"_sym_", "sym_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  const NumberFunction* found = std::ranges::find(kFunctions, name, &NumberFunction::name);
  return found == std::end(kFunctions) ? nullptr : found;
}

}  // namespace rush::graph
