// The loops of each family, around an `Op` that is generated from ops.yaml or written by hand.
#pragma once

#include "cuda/kernels/teams.h"

namespace rush::cuda {

// Of a pointwise kernel's thread, whose other packs follow a block's width apart.
RUSH_INLINE int64_t first_pack() {
  return int64_t(blockIdx.x) * blockDim.x * pack_count() + threadIdx.x;
}

template <class T, int kInputs>
RUSH_INLINE Batch<T, kInputs> batch_of_thread(const PointwiseWork& work) {
  Batch<T, kInputs> batch;
  batch.load(work.walk, {}, first_pack(), blockDim.x);
  return batch;
}

template <class Op>
RUSH_INLINE void pointwise(const PointwiseWork& work) {
  using In = typename Op::In;
  const auto batch = batch_of_thread<In, Op::kInputs>(work);
  if constexpr (Op::kCanFail) {
#pragma unroll
    for (int i = 0; i < item_count(); ++i) {
      if (batch.has(i)) Op::check(batch[i], work.params, work.status->assertions);
    }
  }
  batch.store(work.walk, [&](Item<In> x) { return Op::value(x, work.params); });
}

// A thread's share of one line. A team beyond the last line reads that one, and writes nothing.
template <class T, int kInputs>
struct Line {
  RUSH_METHOD explicit Line(const LinesWork& work)
      : work(work),
        team(work.team),
        is_real(int64_t(blockIdx.x) * team.per_block + team.number < work.lines),
        number(is_real ? int64_t(blockIdx.x) * team.per_block + team.number : work.lines - 1),
        start(advanced(Spot<1 + kInputs>{}, work.starts, number)) {
    if (variant_has(kIsHeld)) batch.load(work.walk, start, team.member, team.size);
  }

  RUSH_METHOD bool is_leader() const { return is_real && team.member == 0; }
  // How many packs the team takes at once.
  RUSH_METHOD int stride() const { return team.size * pack_count(); }

  // Calls visit() with each batch of the packs from `begin` up to `end`.
  template <class Visit>
  RUSH_METHOD void each_batch(int64_t begin, int64_t end, Visit visit) {
    if (variant_has(kIsHeld)) return visit();
#pragma unroll 1
    for (int64_t first = begin; first < end; first += stride()) {
      batch.load(work.walk, start, first + team.member, team.size);
      visit();
    }
  }

  template <class Total, class Map, class Join>
  RUSH_METHOD Total fold(Total identity, Map map, Join join, int64_t begin, int64_t end) {
    Total total = identity;
    each_batch(begin, end, [&] {
      // A total for each batch keeps rounding errors small.
      Total some = identity;
#pragma unroll
      for (int i = 0; i < item_count(); ++i) {
        const Total more = join(some, map(batch[i]));
        some = batch.has(i) ? more : some;
      }
      total = join(total, some);
    });
    return team.fold(total, join);
  }
  template <class Total, class Map, class Join>
  RUSH_METHOD Total fold(Total identity, Map map, Join join) {
    return fold(identity, map, join, 0, work.walk.packs);
  }
  template <class Map>
  RUSH_METHOD T sum(Map map) {
    return fold(T(0), map, [](T a, T b) { return a + b; });
  }
  template <class Map>
  RUSH_METHOD T peak(Map map) {
    return fold(T(-RUSH_INFINITY), map, [](T a, T b) { return maximum(a, b); });
  }

  template <class Value>
  RUSH_METHOD void store(Value value) {
    each_batch(0, work.walk.packs, [&] {
      if (is_real) batch.store(work.walk, value);
    });
  }

  // The packs of this block's part.
  RUSH_METHOD int64_t part_edge(int part) const {
    const int64_t rounds = (work.walk.packs + stride() - 1) / stride();
    return work.parts == 1 ? part * work.walk.packs : rounds * part / work.parts * stride();
  }
  template <class Total>
  RUSH_METHOD Total* totals() const {
    return static_cast<Total*>(work.totals) + number * work.parts;
  }
  template <class Total, class Join>
  RUSH_METHOD Total fold_totals(Total total, Join join, int parts) const {
#pragma unroll 1
    for (int part = team.member; part < parts; part += team.size) {
      total = join(total, totals<Total>()[part]);
    }
    return team.fold(total, join);
  }

  const LinesWork& work;
  const Team team;
  const bool is_real;
  const int64_t number;
  const Spot<1 + kInputs> start;
  Batch<T, kInputs> batch;
};

// An element that a reduction has picked so far.
template <class T>
struct Pick {
  T value;
  int64_t place;
};

// The output is contiguous. So are the places of a pick, which are the first extra.
template <class Op>
RUSH_INLINE void reduction(const LinesWork& work) {
  using In = typename Op::In;
  using Total = typename Op::Total;
  Line<In, Op::kInputs> line(work);
  const auto map = [&](Item<In> x) { return Op::map(x, work.params); };
  const auto join = [&](Total a, Total b) { return Op::join(a, b, work.params); };
  const Total identity = Op::identity(work.params);
  const Total total = work.has_totals ? line.fold_totals(identity, join, work.parts)
                                      : line.fold(identity, map, join, line.part_edge(blockIdx.y),
                                                  line.part_edge(blockIdx.y + 1));
  if (!line.is_leader()) return;
  if (gridDim.y > 1) {
    line.template totals<Total>()[blockIdx.y] = total;
    return;
  }
  const int form = form_of(0), size = size_in(form);
  const int64_t offset = line.start.offsets[0];
  deposit(work.walk.operands[0].low + offset, size,
          encode(form, Op::finish(total, work.length, work.params)));
  if constexpr (Op::kPicks) static_cast<int64_t*>(work.extras[0])[offset / size] = total.place;
}

// A thread takes one pack at a time.
template <class Op>
RUSH_INLINE void scan(const LinesWork& work) {
  using In = typename Op::In;
  using Total = typename Op::Total;
  Line<In, Op::kInputs> line(work);
  const auto map = [&](Item<In> x) { return Op::map(x, work.params); };
  const auto join = [&](Total a, Total b) { return Op::join(a, b, work.params); };
  const Total identity = Op::identity(work.params);
  const int64_t begin = line.part_edge(blockIdx.y), end = line.part_edge(blockIdx.y + 1);
  if (work.parts > 1 && !work.has_totals) {
    const Total total = line.fold(identity, map, join, begin, end);
    if (line.is_leader()) line.template totals<Total>()[blockIdx.y] = total;
    return;
  }
  Total carry = work.parts > 1 ? line.fold_totals(identity, join, blockIdx.y) : identity;
  line.each_batch(begin, end, [&] {
    Total own[kMostItems];
#pragma unroll
    for (int i = 0; i < item_count(); ++i) {
      own[i] = i == 0 ? map(line.batch[i]) : join(own[i - 1], map(line.batch[i]));
    }
    const Total before = line.team.scan(own[item_count() - 1], carry, join);
    if (!line.is_real) return;
    line.batch.store(work.walk, [&](Item<In> x) { return Op::finish(join(before, own[x.item])); });
  });
}

template <class Op>
RUSH_INLINE void rowwise(const LinesWork& work) {
  Line<typename Op::In, Op::kInputs> line(work);
  Op::run(line, work.params);
}

}  // namespace rush::cuda
