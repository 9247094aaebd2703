#include "cpu/ordering.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <mutex>
#include <numeric>
#include <vector>

#include "cpu/allocator.h"
#include "cpu/parallel.h"
#include "cpu/picking.h"

namespace rush {
namespace {

constexpr int64_t kGrain = 16384;
// Sieving pays when the line is this many times as long as the ranks that are wanted.
constexpr int64_t kSieveRatio = 64, kLeastToSieve = 512;

// Working memory that is on the stack for a short line.
class Words {
 public:
  explicit Words(int64_t count) {
    if (count > std::ssize(local_)) heap_.emplace(count * sizeof(int64_t));
  }
  int64_t* get() { return heap_ ? heap_->get<int64_t>() : local_; }
  char* bytes() { return reinterpret_cast<char*>(get()); }

 private:
  int64_t local_[256];
  std::optional<Scratch> heap_;
};

template <class T>
void gather_as(const char* from, int64_t count, const int64_t* positions, char* to) {
  for (int64_t i = 0; i < count; ++i) {
    reinterpret_cast<T*>(to)[i] = reinterpret_cast<const T*>(from)[positions[i]];
  }
}

void sort_on_threads(int64_t count, int64_t* items, int64_t* spare, int64_t first, int64_t last) {
  const rush_sorting_kernels& kernels = sorting_kernels();
  if (last - first < kGrain || thread_count() == 1) {
    return kernels.sort(count, items, spare, first, last);
  }
  // Each round splits every part in two, until there are enough to share out evenly.
  std::vector<int64_t> edges{0, count};
  for (int64_t parts = 1; parts < std::min<int64_t>(8 * thread_count(), count / 2048); parts *= 2) {
    std::vector<int64_t> finer(2 * parts + 1, count);
    parallel_for(parts, 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t at = finer[2 * i] = edges[i];
        finer[2 * i + 1] = at + kernels.split(edges[i + 1] - at, items + at, spare + at);
      }
    });
    edges = std::move(finer);
  }
  parallel_for(edges.size() - 1, 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t at = edges[i];
      kernels.sort(edges[i + 1] - at, items + at, spare + at, first - at, last - at);
    }
  });
}

rush_key_range make_keys(const Line& line, int64_t flip, int64_t* keys) {
  if (line.length <= kGrain) return line.kernels().make_keys(line.length, line.data, flip, keys);
  rush_key_range whole{INT64_MAX, INT64_MIN};
  std::mutex mutex;
  parallel_for(line.length, kGrain, [&](int64_t begin, int64_t end) {
    const auto part = line.kernels().make_keys(end - begin, line.at(begin), flip, keys + begin);
    const std::lock_guard lock(mutex);
    whole = {std::min(whole.least, part.least), std::max(whole.greatest, part.greatest)};
  });
  return whole;
}

void rank_all(const Line& line, int64_t flip, int64_t first, int64_t last, int64_t* positions);

// The same for the elements at `chosen`, which ascend. `positions` may lie among them.
void rank_among(const Line& line, int64_t count, const int64_t* chosen, int64_t flip, int64_t first,
                int64_t last, int64_t* positions) {
  Words elements(count), ranked(last - first);
  line.gather(count, chosen, elements.bytes());
  int64_t* order = ranked.get();
  rank_all({elements.bytes(), count, line.dtype}, flip, first, last, order);
  for (int64_t i = 0; i < last - first; ++i) order[i] = chosen[order[i]];
  std::copy_n(order, last - first, positions);
}

// Turns sorted items into positions. Those that kept the same bits of their keys are ranked again.
void settle_ties(const Line& line, int64_t flip, int64_t position_mask, int64_t count,
                 int64_t* items) {
  for (int64_t begin = 0, end; begin < count; begin = end) {
    const int64_t greatest = items[begin] | position_mask;
    for (end = begin; end < count && items[end] <= greatest; ++end) items[end] &= position_mask;
    if (end - begin > 1) {
      rank_among(line, end - begin, items + begin, flip, 0, end - begin, items + begin);
    }
  }
}

void rank_all(const Line& line, int64_t flip, int64_t first, int64_t last, int64_t* positions) {
  const rush_sorting_kernels& kernels = sorting_kernels();
  const int64_t count = line.length;
  const bool is_whole = last - first == count;
  Words memory(is_whole ? count : 2 * count);
  int64_t *spare = memory.get(), *items = is_whole ? positions : spare + count;
  const rush_key_range range = make_keys(line, flip, items);
  if (range.least == range.greatest) return std::iota(positions, positions + last - first, first);

  const int position_bits = std::bit_width<uint64_t>(count - 1);
  const int key_bits = std::bit_width(uint64_t(range.greatest) - uint64_t(range.least));
  const int dropped_bits = std::max(0, key_bits + position_bits - RUSH_ITEM_BITS);
  const int64_t mask = (int64_t{1} << position_bits) - 1;
  parallel_for(count, kGrain, [&](int64_t begin, int64_t end) {
    kernels.make_items(end - begin, items + begin, range.least, dropped_bits, position_bits, begin);
  });
  sort_on_threads(count, items, spare, first, last);
  if (dropped_bits > 0) {
    // A tie may reach past either end of the wanted ranks.
    const int64_t begin = first == 0 ? 0 : kernels.count_below(count, items, items[first] & ~mask);
    const int64_t end =
        last == count ? count : kernels.count_below(count, items, (items[last - 1] | mask) + 1);
    if (end - begin > last - first) sort_on_threads(count, items, spare, begin, end);
    settle_ties(line, flip, mask, end - begin, items + begin);
  }
  parallel_for(last - first, 4 * kGrain, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) positions[i] = items[first + i] & mask;
  });
}

// No element of the first `last` ranks comes after the one that has the last of them in a sample.
void rank_leading(const Line& line, int64_t flip, int64_t first, int64_t last, int64_t* positions) {
  const int64_t size = std::sqrt(double(line.length) * last), step = line.length / size;
  Words sample(size);
  for (int64_t i = 0; i < size; ++i) sample.get()[i] = i * step;
  int64_t bound;
  rank_among(line, size, sample.get(), flip, last - 1, last, &bound);

  const int64_t chunks = ceil_div(line.length, kGrain);
  const auto length = [&](int64_t chunk) { return std::min(kGrain, line.length - chunk * kGrain); };
  Words memory(ceil_div(line.length, 8));
  rush_bool* marks = reinterpret_cast<rush_bool*>(memory.get());
  Ints starts = Ints::filled(chunks + 1, 0);
  parallel_for(chunks, 4, [&](int64_t begin, int64_t end) {
    for (int64_t c = begin; c < end; ++c) {
      const int64_t at = c * kGrain;
      line.kernels().mark_up_to(length(c), line.at(at), flip, line.at(bound), marks + at);
      starts[c + 1] = indexing_kernels().count_true(length(c), marks + at);
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (starts.back() > line.length / 2) return rank_all(line, flip, first, last, positions);
  Words chosen(starts.back());
  parallel_for(chunks, 8, [&](int64_t begin, int64_t end) {
    indexing_kernels().list_true((end - 1 - begin) * kGrain + length(end - 1),
                                 marks + begin * kGrain, begin * kGrain,
                                 starts[end] - starts[begin], chosen.get() + starts[begin]);
  });
  rank_among(line, starts.back(), chosen.get(), flip, first, last, positions);
}

}  // namespace

void Line::gather(int64_t count, const int64_t* positions, char* to) const {
  static constexpr decltype(&gather_as<int8_t>) kBySize[] = {
      gather_as<int8_t>, gather_as<int16_t>, gather_as<int32_t>, gather_as<int64_t>};
  const int64_t item = item_size(dtype);
  parallel_for(count, kGrain, [&](int64_t begin, int64_t end) {
    kBySize[std::countr_zero<uint64_t>(item)](data, end - begin, positions + begin,
                                              to + begin * item);
  });
}

void find_ranks(const Line& line, bool descending, int64_t first, int64_t last,
                int64_t* positions) {
  const bool sieves = line.length >= std::max(kLeastToSieve, kSieveRatio * last);
  (sieves ? rank_leading : rank_all)(line, descending ? -1 : 0, first, last, positions);
}

}  // namespace rush
