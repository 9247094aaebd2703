// Attention in half precision, whose scores never leave the registers.
//
// A warp holds 16 rows of its own, and its block streams tiles of the other side through shared
// memory. The backward pass has no atomics: queries and keys each have a kernel of their own.
#pragma once

#include "cuda/kernels/tensor_cores.h"

namespace rush::cuda {

constexpr int kAttentionRows = 64, kAttentionThreads = 128;
constexpr uint64_t kIsMasked = kFirstOption, kDrops = kFirstOption << 1;
// The forward kernel leaves each query's summary, in place of its result.
constexpr uint64_t kSummarises = kFirstOption << 2;

// Strides are in elements, for items, heads and rows. Each row starts on a multiple of 16 bytes.
struct Heads {
  Stored* data;
  int64_t strides[3];
};

// An element for each score.
template <class T>
struct PerScore {
  const T* data;
  int64_t strides[4];
};

// A weight is exp(score - peak) * scale. `tilt` is the weighted mean of the weights' gradients.
struct Summary {
  float peak, scale, tilt;
};

struct AttentionWork {
  int32_t queries, keys, heads, sharers;
  bool is_causal;
  float scale, kept_scale;
  Heads query, key, value, grad, result, value_grad;
  PerScore<float> mask;
  PerScore<uint8_t> kept;
  Summary* summaries;
};

#ifdef __CUDACC_RTC__
#undef RUSH_KERNEL
#define RUSH_KERNEL(name, function) RUSH_KERNEL_OF(kAttentionThreads, name, function)

// A warp's 16 rows of `kColumns`, spread over its lanes as tensor cores leave them.
template <int kColumns>
struct Sums {
  // Calls visit(element, half, column). The element's row is row_of(half).
  template <class Visit>
  RUSH_METHOD void each(Visit visit) {
#pragma unroll
    for (int n = 0; n < kColumns / 8; ++n) {
#pragma unroll
      for (int i = 0; i < 4; ++i) visit(parts[n][i], i / 2, 8 * n + 2 * (threadIdx.x % 4) + i % 2);
    }
  }

  float parts[kColumns / 8][4] = {};
};

// Within the block's rows.
RUSH_INLINE int row_of(int half) {
  return threadIdx.x / kWarp * 16 + threadIdx.x % kWarp / 4 + 8 * half;
}

// Four neighbouring lanes share each row.
template <class Join>
RUSH_INLINE float across_row(float value, Join join) {
  value = join(value, from_lane(value, threadIdx.x % kWarp ^ 1));
  return join(value, from_lane(value, threadIdx.x % kWarp ^ 2));
}
RUSH_INLINE float row_sum(float value) {
  return across_row(value, [](float a, float b) { return a + b; });
}

// One head's rows in memory.
struct Matrix {
  RUSH_METHOD Matrix(const Heads& heads, int item, int head, int rows)
      : data(heads.data + item * heads.strides[0] + head * heads.strides[1]),
        stride(heads.strides[2]),
        rows(rows) {}

  template <int kColumns>
  RUSH_METHOD void store(int first, const Sums<kColumns>& sums, float upper, float lower) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = first + row_of(half);
      if (row >= rows) continue;
      const float factor = half ? lower : upper;
      uint32_t* pairs = reinterpret_cast<uint32_t*>(data + row * stride) + threadIdx.x % 4;
#pragma unroll
      for (int n = 0; n < kColumns / 8; ++n) {
        const float* pair = sums.parts[n] + 2 * half;
        pairs[4 * n] = paired<Stored>(pair[0] * factor, pair[1] * factor);
      }
    }
  }

  Stored* const data;
  const int64_t stride;
  const int rows;
};

template <int kFeatures>
struct alignas(16) Tile {
  // A warp's own rows, as the left operand of a product.
  struct Held {
    uint32_t parts[kFeatures / 16][4];
  };

  RUSH_METHOD void start_loading(const Matrix& from, int first) {
    constexpr int kAcross = kFeatures / 8;
#pragma unroll
    for (int round = 0; round < kAttentionRows * kAcross / kAttentionThreads; ++round) {
      const int at = round * kAttentionThreads + threadIdx.x, row = at / kAcross,
                column = at % kAcross * 8;
      const bool is_real = first + row < from.rows;
      start_copy(&rows[row][column], from.data + (is_real ? first + row : 0) * from.stride + column,
                 is_real);
    }
  }

  RUSH_METHOD Held held() const {
    const int lane = threadIdx.x % kWarp;
    Held own;
#pragma unroll
    for (int k = 0; k < kFeatures / 16; ++k) {
      load_matrices<false>(own.parts[k],
                           &rows[threadIdx.x / kWarp * 16 + lane % 16][16 * k + lane / 16 * 8]);
    }
    return own;
  }

  // own @ rows[first : first + kCount].mT
  template <int kCount>
  RUSH_METHOD Sums<kCount> products(const Held& own, int first) const {
    const int lane = threadIdx.x % kWarp;
    Sums<kCount> sums;
#pragma unroll
    for (int k = 0; k < kFeatures / 16; ++k) {
#pragma unroll
      for (int n = 0; n < kCount / 16; ++n) {
        uint32_t right[4];
        load_matrices<false>(
            right, &rows[first + 16 * n + lane / 16 * 8 + lane % 8][16 * k + lane / 8 % 2 * 8]);
        multiply_add<Stored>(sums.parts[2 * n], own.parts[k], right);
        multiply_add<Stored>(sums.parts[2 * n + 1], own.parts[k], right + 2);
      }
    }
    return sums;
  }

  // sums += weights @ rows[first : first + kCount]
  template <int kCount>
  RUSH_METHOD void mix_into(Sums<kFeatures>& sums, const Sums<kCount>& weights, int first) const {
    const int lane = threadIdx.x % kWarp;
#pragma unroll
    for (int k = 0; k < kCount / 16; ++k) {
      uint32_t left[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float* pair = weights.parts[2 * k + i / 2] + i % 2 * 2;
        left[i] = paired<Stored>(pair[0], pair[1]);
      }
#pragma unroll
      for (int n = 0; n < kFeatures / 16; ++n) {
        uint32_t right[4];
        load_matrices<true>(right, &rows[first + 16 * k + lane % 16][16 * n + lane / 16 * 8]);
        multiply_add<Stored>(sums.parts[2 * n], left, right);
        multiply_add<Stored>(sums.parts[2 * n + 1], left, right + 2);
      }
    }
  }

  // The padding puts the rows of an 8 x 8 matrix in different banks.
  Stored rows[kAttentionRows][kFeatures + 8];
};

RUSH_INLINE void await_tiles() {
  finish_copies();
  __syncthreads();
}

// The rows that this block owns. Later ones come first, since causal queries have most to do there.
struct Share {
  RUSH_METHOD Share(int rows, int heads)
      : tiles((rows + kAttentionRows - 1) / kAttentionRows),
        first((tiles - 1 - blockIdx.x % tiles) * kAttentionRows),
        head(blockIdx.x / tiles % heads),
        item(blockIdx.x / tiles / heads) {}
  const int tiles, first, head, item;
};

// What turns one head's products into scores, for a tile of queries and one of keys.
struct Scoring {
  RUSH_METHOD Scoring(const AttentionWork& work, int item, int head, int first_query, int first_key)
      : work(work),
        item(item),
        head(head),
        has_edge(first_query + kAttentionRows > work.queries ||
                 first_key + kAttentionRows > work.keys ||
                 (work.is_causal && first_key + kAttentionRows - 1 > first_query)) {}

  RUSH_METHOD bool is_hidden(int query, int key) const {
    return has_edge &&
           (query >= work.queries || key >= work.keys || (work.is_causal && key > query));
  }
  template <class T>
  RUSH_METHOD T read(const PerScore<T>& all, int query, int key) const {
    return all.data[item * all.strides[0] + head * all.strides[1] + query * all.strides[2] +
                    key * all.strides[3]];
  }
  RUSH_METHOD float score(float product, int query, int key) const {
    if (is_hidden(query, key)) return -RUSH_INFINITY;
    return variant_has(kIsMasked) ? product * work.scale + read(work.mask, query, key)
                                  : product * work.scale;
  }
  RUSH_METHOD float dropout(int query, int key) const {
    if (!variant_has(kDrops)) return 1;
    return !is_hidden(query, key) && read(work.kept, query, key) ? work.kept_scale : 0;
  }

  const AttentionWork& work;
  const int item, head;
  const bool has_edge;
};

RUSH_INLINE Summary& summary_of(const AttentionWork& work, int item, int head, int query) {
  return work.summaries[(int64_t(item) * work.heads + head) * work.queries +
                        least(query, work.queries - 1)];
}

RUSH_INLINE int keys_seen_by(const AttentionWork& work, const Share& share) {
  return work.is_causal ? least(work.keys, share.first + kAttentionRows) : work.keys;
}

// The values load while the scores are found, and the next keys while the values are mixed.
template <int kFeatures>
RUSH_INLINE void attend(const AttentionWork& work) {
  __shared__ Tile<kFeatures> keys, values;
  const Share own(work.queries, work.heads);
  const Matrix key(work.key, own.item, own.head / work.sharers, work.keys);
  const Matrix value(work.value, own.item, own.head / work.sharers, work.keys);
  values.start_loading(Matrix(work.query, own.item, own.head, work.queries), own.first);
  keys.start_loading(key, 0);
  await_tiles();
  const auto queries = values.held();

  Sums<kFeatures> sums;
  float peaks[2] = {-RUSH_INFINITY, -RUSH_INFINITY}, totals[2] = {};
  // A row that sees nothing gets weights of 0.
  const auto level = [&](int half) { return peaks[half] == -RUSH_INFINITY ? 0 : peaks[half]; };
  const int seen = keys_seen_by(work, own);
  for (int first = 0; first < seen; first += kAttentionRows) {
    await_tiles();
    values.start_loading(value, first);
    auto weights = keys.template products<kAttentionRows>(queries, 0);
    await_tiles();
    if (first + kAttentionRows < seen) keys.start_loading(key, first + kAttentionRows);

    const Scoring scoring(work, own.item, own.head, own.first, first);
    float decays[2] = {peaks[0], peaks[1]};
    weights.each([&](float& x, int half, int column) {
      x = scoring.score(x, own.first + row_of(half), first + column);
      peaks[half] = fmaxf(peaks[half], x);
    });
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      peaks[half] = across_row(peaks[half], [](float a, float b) { return fmaxf(a, b); });
      decays[half] = __expf(decays[half] - level(half));
      totals[half] *= decays[half];
    }
    sums.each([&](float& x, int half, int) { x *= decays[half]; });
    weights.each([&](float& x, int half, int column) {
      totals[half] += x = __expf(x - level(half));
      x *= scoring.dropout(own.first + row_of(half), first + column);
    });
    values.mix_into(sums, weights, 0);
  }

  float scales[2], tilts[2] = {};
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const float total = row_sum(totals[half]);
    scales[half] = total == 0 ? 0 : 1 / total;
  }
  if (!variant_has(kSummarises)) {
    return Matrix(work.result, own.item, own.head, work.queries)
        .store(own.first, sums, scales[0], scales[1]);
  }
  const Matrix grad(work.grad, own.item, own.head, work.queries);
  sums.each([&](float x, int half, int column) {
    tilts[half] +=
        x * grad.data[least(own.first + row_of(half), grad.rows - 1) * grad.stride + column];
  });
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const Summary summary{level(half), scales[half], row_sum(tilts[half]) * scales[half]};
    const int query = own.first + row_of(half);
    if (threadIdx.x % 4 == 0 && query < work.queries)
      summary_of(work, own.item, own.head, query) = summary;
  }
}

// Turns products into the weights that dropout leaves, and `slopes`, which arrives as the gradient
// of those, into that of the scores.
template <int kCount, class Locate>
RUSH_INLINE void differentiate(const Scoring& scoring, Sums<kCount>& weights, Sums<kCount>& slopes,
                               Locate locate) {
  int number = 0;
  weights.each([&](float& x, int half, int column) {
    int query, key;
    const Summary summary = locate(half, column, query, key);
    const float weight = __expf(scoring.score(x, query, key) - summary.peak) * summary.scale;
    const float dropout = scoring.dropout(query, key);
    float& slope = slopes.parts[number / 4][number % 4];
    slope = weight * (slope * dropout - summary.tilt);
    x = weight * dropout;
    ++number;
  });
}

template <int kFeatures>
RUSH_INLINE void query_grads(const AttentionWork& work) {
  constexpr int kStep = 32;
  __shared__ Tile<kFeatures> keys, values;
  const Share own(work.queries, work.heads);
  keys.start_loading(Matrix(work.query, own.item, own.head, work.queries), own.first);
  values.start_loading(Matrix(work.grad, own.item, own.head, work.queries), own.first);
  await_tiles();
  const auto queries = keys.held(), grads = values.held();
  const Summary summaries[] = {summary_of(work, own.item, own.head, own.first + row_of(0)),
                               summary_of(work, own.item, own.head, own.first + row_of(1))};
  Sums<kFeatures> sums;
  for (int first = 0; first < keys_seen_by(work, own); first += kAttentionRows) {
    __syncthreads();
    keys.start_loading(Matrix(work.key, own.item, own.head / work.sharers, work.keys), first);
    values.start_loading(Matrix(work.value, own.item, own.head / work.sharers, work.keys), first);
    await_tiles();
    const Scoring scoring(work, own.item, own.head, own.first, first);
#pragma unroll 1
    for (int at = 0; at < kAttentionRows; at += kStep) {
      auto weights = keys.template products<kStep>(queries, at);
      auto slopes = values.template products<kStep>(grads, at);
      differentiate(scoring, weights, slopes, [&](int half, int column, int& query, int& key) {
        query = own.first + row_of(half), key = first + at + column;
        return summaries[half];
      });
      keys.mix_into(sums, slopes, at);
    }
  }
  Matrix(work.result, own.item, own.head, work.queries)
      .store(own.first, sums, work.scale, work.scale);
}

template <int kFeatures>
RUSH_INLINE void key_grads(const AttentionWork& work) {
  constexpr int kStep = kFeatures > 64 ? 16 : 32;
  __shared__ Tile<kFeatures> queries, grads;
  __shared__ Summary summaries[kAttentionRows];
  const Share own(work.keys, work.heads / work.sharers);
  queries.start_loading(Matrix(work.key, own.item, own.head, work.keys), own.first);
  grads.start_loading(Matrix(work.value, own.item, own.head, work.keys), own.first);
  await_tiles();
  const auto keys = queries.held(), values = grads.held();
  Sums<kFeatures> key_sums, value_sums;
  for (int head = own.head * work.sharers; head < (own.head + 1) * work.sharers; ++head) {
    for (int first = work.is_causal ? own.first : 0; first < work.queries;
         first += kAttentionRows) {
      __syncthreads();
      queries.start_loading(Matrix(work.query, own.item, head, work.queries), first);
      grads.start_loading(Matrix(work.grad, own.item, head, work.queries), first);
      if (threadIdx.x < kAttentionRows) {
        summaries[threadIdx.x] = summary_of(work, own.item, head, first + threadIdx.x);
      }
      await_tiles();
      const Scoring scoring(work, own.item, head, first, own.first);
#pragma unroll 1
      for (int at = 0; at < kAttentionRows; at += kStep) {
        auto weights = queries.template products<kStep>(keys, at);
        auto slopes = grads.template products<kStep>(values, at);
        differentiate(scoring, weights, slopes, [&](int half, int column, int& query, int& key) {
          query = first + at + column, key = own.first + row_of(half);
          return summaries[at + column];
        });
        grads.mix_into(value_sums, weights, at);
        queries.mix_into(key_sums, slopes, at);
      }
    }
  }
  Matrix(work.result, own.item, own.head, work.keys)
      .store(own.first, key_sums, work.scale, work.scale);
  Matrix(work.value_grad, own.item, own.head, work.keys).store(own.first, value_sums, 1, 1);
}
#endif

}  // namespace rush::cuda
