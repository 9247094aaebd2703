#include "core/list.h"

#include "core/error.h"

namespace rush {

void* regrow_list(const void* items, int64_t size, int64_t capacity, size_t item_bytes) {
  if (capacity > INT32_MAX) fail(RUSH_RUNTIME_ERROR, "a list of ", capacity, " items is too long");
  const int64_t bytes = capacity * item_bytes;
  void* grown = std::in_range<size_t>(bytes) ? std::malloc(bytes) : nullptr;
  if (!grown) throw std::bad_alloc();
  return std::memcpy(grown, items, size * item_bytes);
}

std::string describe(const Ints& values) {
  std::string text = "[";
  for (int64_t i = 0; i < values.size(); ++i) text += (i ? ", " : "") + std::to_string(values[i]);
  return text + "]";
}

}  // namespace rush
