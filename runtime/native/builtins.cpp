#include "native/builtins.h"

#include <algorithm>
#include <numeric>

namespace rush::native {
namespace {

template <class Items>
Items slice_of(const Items& items, int64_t start, int64_t stop) {
  const auto place = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + items.size() : index, 0, items.size());
  };
  return {items.data() + place(start), max(int64_t{0}, place(stop) - place(start))};
}

template <class Items>
Items with_copies(Items items, const Items& added, int64_t count) {
  int64_t total;
  if (count <= 0 || added.empty()) return items;
  if (__builtin_mul_overflow(count, added.size(), &total)) total = INT64_MAX;
  items.reserve(max(total, items.size() + total));
  for (; count > 0; --count) items.append(added.data(), added.size());
  return items;
}

}  // namespace

int64_t prod(const Ints& items) {
  int64_t product = 1;
  for (int64_t item : items) {
    if (__builtin_mul_overflow(product, item, &product)) {
      fail(RUSH_RUNTIME_ERROR, "the product of ", items, " overflows");
    }
  }
  return product;
}

int64_t sum(const Ints& items) { return std::accumulate(items.begin(), items.end(), int64_t{0}); }

Ints range(int64_t stop) { return range(0, stop); }

Ints range(int64_t start, int64_t stop) {
  Ints items = Ints::filled(max(int64_t{0}, stop - start), 0);
  std::iota(items.begin(), items.end(), start);
  return items;
}

Ints reversed(const Ints& items) {
  Ints result = items;
  std::ranges::reverse(result);
  return result;
}

Ints sorted(const Ints& items) {
  Ints result = items;
  std::ranges::sort(result);
  return result;
}

Ints inserted(const Ints& items, int64_t place, int64_t item) {
  Ints result = items;
  result.push_back(item);
  std::rotate(&at(result, place), result.end() - 1, result.end());
  return result;
}

Ints removed(const Ints& items, int64_t place) {
  Ints result = items;
  int64_t* gap = &at(result, place);
  std::copy(gap + 1, result.end(), gap);
  result.pop_back();
  return result;
}

Ints replaced(const Ints& items, int64_t place, int64_t item) {
  Ints result = items;
  at(result, place) = item;
  return result;
}

void fail_list_index(int64_t index, int64_t length) {
  fail(RUSH_INDEX_ERROR, "index ", index, " is out of range for ", length, " items");
}

void fail_none() { fail(RUSH_TYPE_ERROR, "a value that is needed is None"); }

Ints sliced(const Ints& items, int64_t start, int64_t stop) { return slice_of(items, start, stop); }
Tensors sliced(const Tensors& items, int64_t start, int64_t stop) {
  return slice_of(items, start, stop);
}
Ints joined(const Ints& first, const Ints& second) { return with_copies(first, second, 1); }
Tensors joined(const Tensors& first, const Tensors& second) {
  return with_copies(first, second, 1);
}
Ints repeated(const Ints& items, int64_t count) { return with_copies({}, items, count); }
Tensors repeated(const Tensors& items, int64_t count) { return with_copies({}, items, count); }
bool contains(const Ints& items, int64_t item) { return std::ranges::count(items, item) > 0; }

int64_t floor_quotient(int64_t a, int64_t b) {
  if (b == 0) fail(RUSH_RUNTIME_ERROR, "integer division by zero");
  return b == -1 ? -a : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

}  // namespace rush::native
