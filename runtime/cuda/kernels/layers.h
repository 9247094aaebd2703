// Normalisation, the cross entropy, attention's weights and the optimisers, as members of the
// element families. Each comment lists a kernel's inputs, and then its parameters.
#pragma once

#include "cuda/kernels/typed.h"

namespace rush::cuda {

constexpr uint64_t kCenters = kFirstOption;
constexpr uint64_t kIsCausal = kFirstOption;
constexpr uint64_t kHasMomentum = kFirstOption, kIsFirstStep = kFirstOption << 1,
                   kIsNesterov = kFirstOption << 2;
constexpr uint64_t kHasPeak = kFirstOption;

#ifdef __CUDACC_RTC__
using Inputs = Item<Compute>;

template <class Work>
RUSH_INLINE Compute param(const Work& work, int number) {
  return as_compute(work.params[number]);
}
RUSH_INLINE Compute* extra(const LinesWork& work, int number) {
  return static_cast<Compute*>(work.extras[number]);
}

// input, weight, bias; eps. The extras receive the means and the reciprocal deviations.
RUSH_INLINE void normalise_rows(const LinesWork& work) {
  Line<Compute, 3> line(work);
  const Compute count = Compute(work.length);
  const Compute mean = variant_has(kCenters) ? line.sum([](Inputs x) { return x[0]; }) / count : 0;
  const Compute squares = line.sum([&](Inputs x) { return (x[0] - mean) * (x[0] - mean); });
  const Compute rstd = 1 / sqrt_of(squares / count + param(work, 0));
  if (line.is_leader()) extra(work, 0)[line.number] = mean, extra(work, 1)[line.number] = rstd;
  line.store([&](Inputs x) { return (x[0] - mean) * rstd * x[1] + x[2]; });
}

// grad, input, weight. The extras hold the means and the reciprocal deviations.
RUSH_INLINE void normalise_rows_backward(const LinesWork& work) {
  Line<Compute, 3> line(work);
  const Compute count = Compute(work.length);
  const Compute mean = extra(work, 0)[line.number], rstd = extra(work, 1)[line.number];
  const auto slope = [](Inputs x) { return x[0] * x[2]; };
  const auto standard = [&](Inputs x) { return (x[1] - mean) * rstd; };
  const Compute level = variant_has(kCenters) ? line.sum(slope) / count : 0;
  const Compute tilt = line.sum([&](Inputs x) { return slope(x) * standard(x); }) / count;
  line.store([&](Inputs x) { return (slope(x) - level - standard(x) * tilt) * rstd; });
}

template <int kCount>
struct Sum {
  using In = Compute;
  using Total = Compute;
  static constexpr int kInputs = kCount;
  static constexpr bool kPicks = false;
  RUSH_INLINE Total identity(const rush_param*) { return 0; }
  RUSH_INLINE Total map(Inputs x, const rush_param*) { return x[0]; }
  RUSH_INLINE Total join(Total a, Total b, const rush_param*) { return a + b; }
  RUSH_INLINE Total finish(Total total, int64_t, const rush_param*) { return total; }
};

template <int kCount>
struct Mean : Sum<kCount> {
  RUSH_INLINE Compute finish(Compute total, int64_t count, const rush_param*) {
    return total / count;
  }
};

RUSH_INLINE void sums(const LinesWork& work) { reduction<Sum<1>>(work); }
RUSH_INLINE void means(const LinesWork& work) { reduction<Mean<1>>(work); }

// input, mean.
RUSH_INLINE void variances(const LinesWork& work) {
  struct Op : Mean<2> {
    RUSH_INLINE Total map(Inputs x, const rush_param*) { return (x[0] - x[1]) * (x[0] - x[1]); }
  };
  reduction<Op>(work);
}

// grad, input, mean, reciprocal deviation.
RUSH_INLINE void weight_grads(const LinesWork& work) {
  struct Op : Sum<4> {
    RUSH_INLINE Total map(Inputs x, const rush_param*) { return x[0] * (x[1] - x[2]) * x[3]; }
  };
  reduction<Op>(work);
}

// input, mean, reciprocal deviation, weight, bias.
RUSH_INLINE void normalise(const PointwiseWork& work) {
  batch_of_thread<Compute, 5>(work).store(
      work.walk, [](Inputs x) { return (x[0] - x[1]) * x[2] * x[3] + x[4]; });
}

// grad, input, mean, reciprocal deviation, weight, and the sums over each set of the weighted
// gradient and of its product with the standardised input; one over the size of a set.
RUSH_INLINE void normalise_backward(const PointwiseWork& work) {
  batch_of_thread<Compute, 7>(work).store(work.walk, [&](Inputs x) {
    return (x[0] * x[4] - (x[5] + (x[1] - x[2]) * x[3] * x[6]) * param(work, 0)) * x[3];
  });
}

// What both passes of the cross entropy know of a row. The first parameter is the ignored target,
// and the first two extras are the targets and any class weights.
struct Target {
  RUSH_METHOD Target(const LinesWork& work, int64_t row)
      : index(static_cast<const int64_t*>(work.extras[0])[row]),
        is_ignored(index == work.params[0].i64),
        counts(!is_ignored && index >= 0 && index < work.length),
        weight(counts && extra(work, 1) ? extra(work, 1)[index] : counts) {}
  const int64_t index;
  const bool is_ignored, counts;
  const Compute weight;
};

// logits. The third extra receives four rows: the losses, weights, peaks and logs of the sums.
RUSH_INLINE void cross_entropy(const LinesWork& work) {
  Line<Compute, 1> line(work);
  const Compute peak = line.peak([](Inputs x) { return x[0]; });
  const Compute spread = log_of(line.sum([&](Inputs x) { return exp_of(x[0] - peak); }));
  if (!line.is_leader()) return;
  const Target target(work, line.number);
  if (!target.counts && !target.is_ignored) {
    work.status->culprit = target.index;
    work.status->has_failed = true;
  }
  const Compute* logits = (const Compute*)(work.walk.operands[1].low + line.start.offsets[1]);
  Compute* results = extra(work, 2) + line.number;
  results[0] = target.counts ? (spread - (logits[target.index] - peak)) * target.weight : 0;
  results[work.lines] = target.weight;
  results[2 * work.lines] = peak;
  results[3 * work.lines] = spread;
}

// logits, the gradient of each row's loss. The third extra is as cross_entropy left it.
RUSH_INLINE void cross_entropy_backward(const LinesWork& work) {
  Line<Compute, 2> line(work);
  const Target target(work, line.number);
  const Compute* known = extra(work, 2) + line.number;
  const Compute peak = known[2 * work.lines], spread = known[3 * work.lines];
  line.store([&](Inputs x) {
    const Compute slope = exp_of(x[0] - peak - spread) - (x.index == target.index);
    return target.counts ? slope * target.weight * x[1] : 0;
  });
}

// The softmax of a row of scores, whose first three inputs are the scores, the mask and what
// dropout spares. The parameters are dropout's scale, and the count and first of the queries.
struct Weights {
  template <class Row>
  RUSH_METHOD explicit Weights(Row& line)
      : query(line.number % line.work.params[1].i64 + line.work.params[2].i64),
        kept_scale(param(line.work, 0)) {
    // A row that sees nothing gets weights of 0.
    peak = line.peak([&](Inputs x) { return score(x); });
    peak = peak == -RUSH_INFINITY ? 0 : peak;
    const Compute total = line.sum([&](Inputs x) { return exp_of(score(x) - peak); });
    scale = total == 0 ? 0 : 1 / total;
  }

  RUSH_METHOD Compute score(Inputs x) const {
    return variant_has(kIsCausal) && x.index > query ? -RUSH_INFINITY : x[0] + x[1];
  }
  RUSH_METHOD Compute operator()(Inputs x) const { return exp_of(score(x) - peak) * scale; }
  RUSH_METHOD Compute dropout(Inputs x) const { return x[2] * kept_scale; }

  const int64_t query;
  const Compute kept_scale;
  Compute peak, scale;
};

RUSH_INLINE void attention_weights(const LinesWork& work) {
  Line<Compute, 3> line(work);
  const Weights weight(line);
  line.store([&](Inputs x) { return weight(x) * weight.dropout(x); });
}

// The fourth input is the gradient of the weights. The output is that of the scores.
RUSH_INLINE void attention_weights_backward(const LinesWork& work) {
  Line<Compute, 4> line(work);
  const Weights weight(line);
  const Compute along = line.sum([&](Inputs x) { return weight(x) * weight.dropout(x) * x[3]; });
  line.store([&](Inputs x) { return weight(x) * (weight.dropout(x) * x[3] - along); });
}

// parameter, grad, momentum buffer; the gradient's sign, weight decay, lr, momentum, and the
// gradient's share of the buffer.
RUSH_INLINE void descend(const PointwiseWork& work) {
  const auto batch = batch_of_thread<Compute, 3>(work);
  const Compute decay = param(work, 1), momentum = param(work, 3);
  const auto slope = [&](Inputs x) {
    return x[1] * param(work, 0) + (decay != 0 ? x[0] * decay : 0);
  };
  const auto velocity = [&](Inputs x) {
    return variant_has(kIsFirstStep) ? slope(x) : x[2] * momentum + slope(x) * param(work, 4);
  };
  if (variant_has(kHasMomentum)) batch.store(work.walk, velocity, 3);
  batch.store(work.walk, [&](Inputs x) {
    const Compute direction = !variant_has(kHasMomentum) ? slope(x)
                              : variant_has(kIsNesterov) ? slope(x) + velocity(x) * momentum
                                                         : velocity(x);
    return x[0] - param(work, 2) * direction;
  });
}

// parameter, grad, mean, spread, peak; the gradient's sign, weight decay, shrink, each beta and
// its complement, the step's size, the spread's scale, and eps.
RUSH_INLINE void adapt(const PointwiseWork& work) {
  const auto batch = batch_of_thread<Compute, 5>(work);
  const Compute decay = param(work, 1);
  const auto slope = [&](Inputs x) {
    return x[1] * param(work, 0) + (decay != 0 ? x[0] * decay : 0);
  };
  const auto mean = [&](Inputs x) { return x[2] * param(work, 3) + slope(x) * param(work, 4); };
  const auto spread = [&](Inputs x) {
    return x[3] * param(work, 5) + param(work, 6) * slope(x) * slope(x);
  };
  const auto peak = [&](Inputs x) {
    return variant_has(kHasPeak) ? maximum(x[4], spread(x)) : spread(x);
  };
  batch.store(work.walk, mean, 3);
  batch.store(work.walk, spread, 4);
  if (variant_has(kHasPeak)) batch.store(work.walk, peak, 5);
  batch.store(work.walk, [&](Inputs x) {
    return x[0] * param(work, 2) -
           param(work, 7) * mean(x) / (sqrt_of(peak(x)) * param(work, 8) + param(work, 9));
  });
}
#endif

}  // namespace rush::cuda
