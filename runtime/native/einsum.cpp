// Multiplies the operands two at a time, each pair as one batch of matrix products.
#include "native/einsum.h"

#include <algorithm>
#include <cmath>

#include "core/geometry.h"
#include "native/einsum_equation.h"
#include "ops.h"

namespace rush::native {
namespace {

// Up to this many operands, every pair is considered at each step.
constexpr size_t kMostToCompare = 32;

// A tensor with a different label on each dimension.
struct Factor {
  int64_t dim_of(int64_t label) const { return std::ranges::find(labels, label) - labels.begin(); }

  Tensor tensor;
  Ints labels;
  LabelSet set;
};

LabelSet set_of(const Ints& labels) {
  LabelSet set;
  for (int64_t label : labels) set[label] = true;
  return set;
}

Ints joined(Ints first, const Ints& second, const Ints& third = {}) {
  first.append(second.data(), second.size());
  first.append(third.data(), third.size());
  return first;
}

Ints only(const Ints& labels, const LabelSet& wanted) {
  Ints kept;
  for (int64_t label : labels) {
    if (wanted[label]) kept.push_back(label);
  }
  return kept;
}

class Contraction {
 public:
  Contraction(const Context& context, std::string_view text, const Tensors& operands)
      : context_(context), equation_(text, operands), output_(set_of(equation_.output)) {
    factors_.reserve(operands.size());
    for (int64_t i = 0; i < operands.size(); ++i) {
      factors_.push_back(simplified(operands[i], equation_.inputs[i]));
    }
  }

  Tensor run(const std::optional<Ints>& path) {
    const int64_t steps = factors_.size() - 1;
    if (path && path->size() != 2 * steps) {
      fail(RUSH_RUNTIME_ERROR, "expected a path of size ", 2 * steps, ", but got ", path->size());
    }
    for (int64_t step = 0; step < steps; ++step) {
      const auto [i, j] =
          path ? checked_pair((*path)[2 * step], (*path)[2 * step + 1]) : cheapest_pair();
      const LabelSet needed = needed_without(i, j);
      Factor product = multiply(std::move(factors_[i]), std::move(factors_[j]), needed);
      factors_.erase(factors_.begin() + j);
      factors_.erase(factors_.begin() + i);
      factors_.push_back(std::move(product));
    }
    const Factor last = summed(std::move(factors_[0]), output_, std::nullopt);
    return ops::permute(context_, last.tensor, dims_of(last, equation_.output));
  }

 private:
  using Pair = std::pair<int64_t, int64_t>;

  // Takes the diagonal where a label repeats, and drops the dimensions that are broadcast.
  Factor simplified(Tensor tensor, const Ints& given) const {
    Ints labels = given;
    for (int64_t d = 0; d < labels.size();) {
      const int64_t label = labels[d];
      int64_t* twin = std::find(labels.begin() + d + 1, labels.end(), label);
      if (twin != labels.end()) {
        tensor = ops::diagonal(context_, tensor, 0, d, twin - labels.begin());
        std::rotate(twin, twin + 1, labels.end());
      } else if (tensor->sizes[d] != equation_.sizes[label]) {
        tensor = ops::squeeze_dim(context_, tensor, d);
      } else {
        ++d;
        continue;
      }
      std::rotate(labels.begin() + d, labels.begin() + d + 1, labels.end());
      labels.pop_back();
    }
    return {std::move(tensor), labels, set_of(labels)};
  }

  Pair checked_pair(int64_t i, int64_t j) const {
    if (i > j) std::swap(i, j);
    if (i == j || i < 0 || j >= std::ssize(factors_)) {
      fail(RUSH_RUNTIME_ERROR, "the path pairs operands ", i, " and ", j, " of ", factors_.size());
    }
    return {i, j};
  }

  LabelSet needed_without(int64_t i, int64_t j) const {
    LabelSet needed = output_;
    for (int64_t k = 0; k < std::ssize(factors_); ++k) {
      if (k != i && k != j) needed |= factors_[k].set;
    }
    return needed;
  }

  // The pair that leaves the fewest elements. Ties go to the one with the fewest multiplications.
  Pair cheapest_pair() const {
    Pair best{0, 1};
    if (factors_.size() == 2 || factors_.size() > kMostToCompare) return best;
    std::pair<double, double> least{INFINITY, INFINITY};
    for (int64_t j = 1; j < std::ssize(factors_); ++j) {
      for (int64_t i = 0; i < j; ++i) {
        const Factor &a = factors_[i], &b = factors_[j];
        const LabelSet needed = needed_without(i, j);
        double kept = 1, work = 1;
        for (int64_t label : joined(a.labels, only(b.labels, ~a.set))) {
          work *= equation_.sizes[label];
          if (needed[label]) kept *= equation_.sizes[label];
        }
        const std::pair cost{kept - a.tensor->numel - b.tensor->numel, work};
        if (cost < least) least = cost, best = {i, j};
      }
    }
    return best;
  }

  static Ints dims_of(const Factor& factor, Ints labels) {
    for (int64_t& label : labels) label = factor.dim_of(label);
    return labels;
  }

  Ints sizes_of(Ints labels) const {
    for (int64_t& label : labels) label = equation_.sizes[label];
    return labels;
  }

  int64_t count_of(const Ints& labels) const { return checked_numel(sizes_of(labels)); }

  Factor summed(Factor factor, const LabelSet& needed, std::optional<DType> dtype) const {
    if ((factor.set & ~needed).none()) return factor;
    const Ints dims = dims_of(factor, only(factor.labels, ~needed));
    return {ops::sum_dim_intlist(context_, factor.tensor, dims, false, dtype),
            only(factor.labels, needed), factor.set & needed};
  }

  Tensor arranged(const Factor& factor, const Ints& order, const Ints& sizes) const {
    const Tensor moved = order == factor.labels
                             ? factor.tensor
                             : ops::permute(context_, factor.tensor, dims_of(factor, order));
    return moved->sizes == sizes ? moved : ops::reshape(context_, moved, sizes);
  }

  // With a dimension for each of `labels`, of size 1 where the factor lacks it.
  Tensor aligned(const Factor& factor, const Ints& labels) const {
    Ints sizes = labels;
    for (int64_t& label : sizes) label = factor.set[label] ? equation_.sizes[label] : 1;
    return arranged(factor, only(labels, factor.set), sizes);
  }

  Factor multiply(Factor a, Factor b, const LabelSet& needed) const {
    // Integers add up in int64, except where a matrix product then needs their dtypes to match.
    std::optional<DType> a_dtype, b_dtype;
    if ((a.set & b.set & ~needed).any()) a_dtype = a.tensor->dtype, b_dtype = b.tensor->dtype;
    a = summed(std::move(a), needed | b.set, a_dtype);
    b = summed(std::move(b), needed | a.set, b_dtype);
    // The output's order comes first, so that the last product seldom needs permuting.
    const Ints all = joined(only(equation_.output, a.set | b.set), only(a.labels, ~output_),
                            only(b.labels, ~output_ & ~a.set));
    const Ints inner = only(all, ~needed), kept = only(all, needed);
    if (count_of(inner) == 1) {
      const Tensor product = ops::mul_tensor(context_, aligned(a, all), aligned(b, all));
      return {arranged({product, all, {}}, all, sizes_of(kept)), kept, set_of(kept)};
    }
    const Ints batch = only(kept, a.set & b.set), own = only(kept, a.set ^ b.set);
    if (!own.empty() && b.set[own[0]]) std::swap(a, b);
    const Ints rows = only(own, a.set), columns = only(own, b.set);
    const int64_t items = count_of(batch), depth = count_of(inner);
    const Tensor product =
        ops::bmm(context_, arranged(a, joined(batch, rows, inner), {items, count_of(rows), depth}),
                 arranged(b, joined(batch, inner, columns), {items, depth, count_of(columns)}));
    const Ints labels = joined(batch, rows, columns);
    return {arranged({product, labels, {}}, labels, sizes_of(labels)), labels, set_of(labels)};
  }

  const Context& context_;
  const Equation equation_;
  const LabelSet output_;
  std::vector<Factor> factors_;
};

}  // namespace

Tensor sum_of_products(const Context& context, std::string_view equation, const Tensors& operands,
                       const std::optional<Ints>& path) {
  return Contraction(context, equation, operands).run(path);
}

}  // namespace rush::native
