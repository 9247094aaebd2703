// Python's pickle format, as far as checkpoints use it.
#pragma once

#include <functional>

#include "io/storages.h"

namespace rush::io {

// The names are those of Python's pickletools.
enum class Opcode : uint8_t {
  mark = '(',
  stop = '.',
  pop = '0',
  pop_mark = '1',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binstring = 'T',
  short_binstring = 'U',
  binunicode = 'X',
  append = 'a',
  build = 'b',
  global = 'c',
  empty_dict = '}',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  empty_list = ']',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  empty_tuple = ')',
  setitems = 'u',
  binfloat = 'G',
  binbytes = 'B',
  short_binbytes = 'C',
  proto = 0x80,
  newobj = 0x81,
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  newtrue = 0x88,
  newfalse = 0x89,
  long1 = 0x8a,
  long4 = 0x8b,
  short_binunicode = 0x8c,
  binunicode8 = 0x8d,
  binbytes8 = 0x8e,
  empty_set = 0x8f,
  additems = 0x90,
  frozenset = 0x91,
  stack_global = 0x93,
  memoize = 0x94,
  frame = 0x95,
  bytearray8 = 0x96,
};

// While a pickle is read, the kind of a class or function that `bytes` names. It is never called:
// rebuild.h imitates the few that are known.
inline constexpr rush_value_kind kGlobal = -1;

// Gives the file's record of a storage its offset and CRC, if they are known yet.
using LocateStorage = std::function<void(StoredBytes&)>;

// Reads the pickle at `position`, and moves that past it.
Value unpickle(const Input& input, int64_t& position, Storages& storages,
               const LocateStorage& locate);

struct Pickle {
  struct Record {
    Ref<Storage> storage;
    DType dtype;
  };
  std::string bytes;
  std::vector<Record> records;  // Each one's key is its index.
};
// Uses only what PyTorch loads with `weights_only`, wherever that can express the value.
Pickle pickle(const rush_value& value, rush_checkpoint_format format);

}  // namespace rush::io
