// What the classes and functions that a checkpoint may name would make.
#pragma once

#include "io/pickle.h"

namespace rush::io {

class Rebuilder {
 public:
  Rebuilder(Storages& storages, const LocateStorage& locate)
      : storages_(storages), locate_(locate) {}

  // A dtype, or a value of kind kGlobal. Throws if it is not known.
  static Value global(std::string_view module, std::string_view name);
  // A new value, which nothing else holds.
  Value call(const rush_value& callee, const rush_value& arguments);
  // A uint8 tensor of class RUSH_CLASS_STORAGE, whose value also has the dtype of the elements.
  Value storage(const rush_value& persistent_id);
  // Does what `__setstate__` would.
  void set_state(rush_value& target, const Value& state);

 private:
  Storages& storages_;
  const LocateStorage& locate_;
};

}  // namespace rush::io
