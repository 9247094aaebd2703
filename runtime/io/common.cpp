#include "io/common.h"

#include <algorithm>
#include <unordered_map>

#include "io/pickle.h"

namespace rush::io {
namespace {

class ContentsCheck {
 public:
  explicit ContentsCheck(rush_error_kind kind) : kind_(kind) {}

  struct Extent {
    int64_t count = 1;
    int depth = 0;
  };

  Extent measure(const rush_value& value, int depth) {
    if (value.kind == kGlobal)
      fail(kind_, "a checkpoint cannot hold the class ", quote(value.bytes));
    if (value.kind == RUSH_VALUE_GENERATOR) {
      fail(kind_, "a checkpoint cannot hold a Generator; save its state instead");
    }
    check_depth(depth);
    if (value.items.empty() && !value.attributes) return {};
    if (const auto found = shared_.find(&value); found != shared_.end()) {
      check_depth(depth + found->second.depth);
      return found->second;
    }
    Extent extent;
    const auto add = [&](const Value& item) {
      const Extent inner = measure(*item, depth + 1);
      extent = {extent.count + inner.count, std::max(extent.depth, inner.depth + 1)};
      if (extent.count > RUSH_MAX_CHECKPOINT_VALUES) {
        fail(kind_, "a checkpoint holds at most ", int{RUSH_MAX_CHECKPOINT_VALUES}, " values");
      }
    };
    std::ranges::for_each(value.items, add);
    if (value.attributes) add(value.attributes);
    if (value.refs.get() > 1) shared_.emplace(&value, extent);
    return extent;
  }

 private:
  void check_depth(int depth) const {
    if (depth > RUSH_MAX_CHECKPOINT_DEPTH) {
      fail(kind_, "a checkpoint's values nest at most ", int{RUSH_MAX_CHECKPOINT_DEPTH}, " deep");
    }
  }

  rush_error_kind kind_;
  std::unordered_map<const rush_value*, Extent> shared_;
};

}  // namespace

std::string quote(std::string_view text) {
  constexpr size_t kLongest = 200;
  std::string shown(text.substr(0, kLongest));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + shown + (text.size() > kLongest ? "...'" : "'");
}

const DTypeNames& names_of(DType dtype) {
  return *std::ranges::find(kDTypeNames, dtype, &DTypeNames::dtype);
}

Tensor bytes_of(const Ref<Storage>& storage) {
  return tensor_on(storage, DType::uint8, {storage->bytes}, {1}, 0);
}

const rush_value* find_item(const rush_value& dict, std::string_view key) {
  for (size_t i = 0; dict.kind == RUSH_VALUE_DICT && i < dict.items.size(); i += 2) {
    const rush_value& candidate = *dict.items[i];
    if (candidate.kind == RUSH_VALUE_STRING && candidate.bytes == key) {
      return dict.items[i + 1].get();
    }
  }
  return nullptr;
}

void check_contents(const rush_value& value, rush_error_kind kind) {
  ContentsCheck(kind).measure(value, 0);
}

}  // namespace rush::io
