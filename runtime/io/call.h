// The arguments of a call in a pickle.
#pragma once

#include <span>

#include "io/rebuild.h"

namespace rush::io {

// The arguments of one call, each checked as it is taken.
class Call {
 public:
  Call(std::string_view name, const rush_value& arguments, Rebuilder& rebuilder, Storages& storages)
      : rebuilder(rebuilder), storages(storages), name_(name), items_(arguments.items) {
    expect(arguments.kind == RUSH_VALUE_TUPLE);
  }

  void expect(bool holds) const {
    if (!holds) reject("the file is damaged: it has bad arguments for ", quote(name_));
  }
  std::string_view name() const { return name_; }
  std::span<const Value> items() const { return items_; }
  size_t size() const { return items_.size(); }
  const Value& any(size_t index) const {
    expect(index < size());
    return items_[index];
  }
  const rush_value& at(size_t index, rush_value_kind kind) const {
    expect(any(index)->kind == kind);
    return *items_[index];
  }
  const std::string& text(size_t index) const { return at(index, RUSH_VALUE_STRING).bytes; }
  int64_t integer(size_t index) const { return at(index, RUSH_VALUE_INT).scalar.to_int(); }
  double real(size_t index) const { return at(index, RUSH_VALUE_FLOAT).scalar.real(); }
  bool flag(size_t index) const { return at(index, RUSH_VALUE_BOOL).scalar.is_nonzero(); }

  // Empty if the argument is left out.
  std::span<const Value> sequence(size_t index) const {
    if (index >= size()) return {};
    expect(items_[index]->kind == RUSH_VALUE_LIST || items_[index]->kind == RUSH_VALUE_TUPLE);
    return items_[index]->items;
  }
  Ints shape(size_t index) const {
    expect(index < size() && sequence(index).size() <= RUSH_MAX_RANK);
    Ints numbers;
    for (const Value& item : sequence(index)) {
      expect(item->kind == RUSH_VALUE_INT);
      numbers.push_back(item->scalar.to_int());
    }
    return numbers;
  }

  Rebuilder& rebuilder;
  Storages& storages;

 private:
  std::string_view name_;
  std::span<const Value> items_;
};

}  // namespace rush::io
