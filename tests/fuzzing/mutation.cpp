#include "mutation.h"

#include <random>

#include "dispatch/table.h"
#include "graph/document.h"

using namespace rush;
using namespace rush::graph;

namespace {

constexpr int64_t kIntegers[] = {0,  1,  2,  3,         4,         7,         12,       65,
                                 -1, -2, -5, 1LL << 32, 1LL << 62, INT64_MAX, INT64_MIN};

class Mutation {
 public:
  Mutation(Value document, unsigned seed) : document_(std::move(document)), chance_(seed) {
    rewritten(document_, [&](const Field& member) {
      members_.push_back(member);
      return member.value();
    });
  }

  Value result() {
    if (members_.empty()) return document_;
    size_t countdown = chance_() % members_.size();
    return rewritten(document_, [&](const Field& member) {
      return countdown-- == 0 ? changed(member) : member.value();
    });
  }

 private:
  const auto& any_of(const auto& items) { return items[chance_() % std::size(items)]; }

  Value another_named(std::string_view name) {
    std::vector<Field> alike = members_;
    std::erase_if(alike, [&](const Field& member) { return member.name() != name; });
    return any_of(alike).value();
  }

  Value changed(const Field& member) {
    if (chance_() % 16 == 0) return any_of(members_).value();
    if (chance_() % 2 == 0) return another_named(member.name());
    Value value = shallow_copy(*member.value());
    std::vector<Value>& items = value->items;
    if (value->kind == RUSH_VALUE_INT) return to_value(any_of(kIntegers));
    if (value->kind == RUSH_VALUE_BOOL) return to_value(!member.flag());
    if (member.name() == "target" && chance_() % 4 != 0) {
      value->bytes = std::string("torch.ops.aten.") + any_of(kOpTable).name;
    } else if (value->kind == RUSH_VALUE_STRING) {
      const size_t size = value->bytes.size();
      value->bytes.resize(size + 32);
      value->bytes.resize(LLVMFuzzerMutate(value->bytes.data(), size, size + 32));
    } else if (value->kind == RUSH_VALUE_LIST && !items.empty()) {
      const Value other = another_named(member.name());
      const Value added = any_of(other->items.empty() ? items : other->items);
      const auto place = items.begin() + chance_() % items.size();
      chance_() % 2 ? items.erase(place)
                    : items.insert(place, chance_() % 2 ? added : to_value(any_of(kIntegers)));
    } else {
      return chance_() % 4 ? another_named(member.name()) : new_value(RUSH_VALUE_NONE);
    }
    return value;
  }

  Value document_;
  std::minstd_rand chance_;
  std::vector<Field> members_;
};

}  // namespace

size_t mutate_json(char* data, size_t size, size_t room, unsigned seed) {
  try {
    const std::string text = write_json(*Mutation(parse_json({data, size}, ""), seed).result());
    return text.copy(data, room);
  } catch (const Error&) {
    return LLVMFuzzerMutate(data, size, room);
  }
}
