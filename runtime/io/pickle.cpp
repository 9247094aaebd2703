// Writes protocol 2, as torch.save does.
#include "io/pickle.h"

#include "autograd/history.h"
#include "io/numpy.h"

namespace rush::io {
namespace {

std::string utf8_from_latin1(std::string_view bytes) {
  std::string text;
  for (const uint8_t byte : bytes) {
    if (byte >= 0x80) text += static_cast<char>(0xc0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
  }
  return text;
}

// An object's attributes come from the caller, and only the reader knows all that they must
// satisfy.
void check_readable(const std::string& pickled) {
  const auto read = [&](int64_t offset, char* data, int64_t size) {
    pickled.copy(data, size, offset);
  };
  const Input input(std::ssize(pickled), read, Input::Threads::one);
  Storages storages = Storages::for_dry_run(input);
  int64_t position = 0;
  try {
    unpickle(input, position, storages, nullptr);
  } catch (const Error& error) {
    if (error.kind() != RUSH_CHECKPOINT_ERROR) throw;
    fail(RUSH_VALUE_ERROR, "the checkpoint would not load: ", error.what());
  }
}

class Pickler {
 public:
  explicit Pickler(rush_checkpoint_format format) : format_(format) {}

  Pickle run(const rush_value& value) && {
    put<uint8_t>(Opcode::proto, 2);
    write(value);
    put(Opcode::stop);
    if (has_objects_) check_readable(pickle_.bytes);
    return std::move(pickle_);
  }

 private:
  void put(Opcode opcode) { pickle_.bytes += static_cast<char>(opcode); }
  template <class Number>
  void put(Opcode opcode, std::type_identity_t<Number> operand) {
    put(opcode);
    append_number<Number>(pickle_.bytes, operand);
  }
  template <class Size>
  void put_counted(Opcode opcode, std::string_view bytes) {
    if (!std::in_range<Size>(bytes.size())) {
      fail(RUSH_OVERFLOW_ERROR, "a checkpoint cannot hold a string or bytes of 4 GiB or more");
    }
    put<Size>(opcode, static_cast<Size>(bytes.size()));
    pickle_.bytes += bytes;
  }

  // Calls `write` for a new key, and refers to what it wrote ever after.
  template <class Memo, class Key, class Write>
  void once(Memo& memo, const Key& key, Write write) {
    const auto put_index = [&](uint32_t index, Opcode narrow, Opcode wide) {
      index <= UINT8_MAX ? put<uint8_t>(narrow, index) : put<uint32_t>(wide, index);
    };
    if (const auto found = memo.find(key); found != memo.end()) {
      return put_index(found->second, Opcode::binget, Opcode::long_binget);
    }
    write();
    memo.emplace(key, memo_size_);
    put_index(memo_size_++, Opcode::binput, Opcode::long_binput);
  }

  void global(std::string_view module, std::string_view name) {
    const std::string lines = std::string(module).append("\n").append(name).append("\n");
    once(globals_, lines, [&] {
      put(Opcode::global);
      pickle_.bytes += lines;
    });
  }
  template <class Items>
  void tuple(Items items) {
    put(Opcode::mark);
    items();
    put(Opcode::tuple);
  }
  template <class Arguments>
  void call(std::string_view module, std::string_view name, Arguments arguments) {
    global(module, name);
    tuple(arguments);
    put(Opcode::reduce);
  }

  void text(std::string_view utf8) { put_counted<uint32_t>(Opcode::binunicode, utf8); }
  void flag(bool value) { put(value ? Opcode::newtrue : Opcode::newfalse); }
  void real(double value) {
    put<uint64_t>(Opcode::binfloat, __builtin_bswap64(std::bit_cast<uint64_t>(value)));
  }
  void integer(int64_t value) {
    if (std::in_range<uint8_t>(value)) return put<uint8_t>(Opcode::binint1, value);
    if (std::in_range<uint16_t>(value)) return put<uint16_t>(Opcode::binint2, value);
    if (std::in_range<int32_t>(value)) return put<int32_t>(Opcode::binint, value);
    put_counted<uint8_t>(Opcode::long1, {reinterpret_cast<const char*>(&value), sizeof value});
  }
  void integers(const Ints& values) {
    tuple([&] {
      for (const int64_t value : values) integer(value);
    });
  }
  void empty_ordered_dict() {
    call("collections", "OrderedDict", [] {});
  }
  void items(const rush_value& container, Opcode closing) {
    if (container.items.empty() && closing != Opcode::tuple) return;
    put(Opcode::mark);
    for (const Value& item : container.items) write(*item);
    put(closing);
  }

  void write(const rush_value& value) {
    const bool has_identity = value.kind >= RUSH_VALUE_TENSOR && value.refs.get() > 1;
    has_identity ? once(values_, &value, [&] { write_anew(value); }) : write_anew(value);
  }
  void write_anew(const rush_value& value);
  void write_object(const rush_value& value);
  void write_numpy_array(const rush_value& array);
  void write_qualified_name(std::string_view name);
  void write_encoded_bytes(std::string_view bytes);
  void bytes(const rush_value& value);
  void list(const rush_value& value);
  void dict(const rush_value& value);
  void tensor(const rush_value& value);
  size_t record_for(const Ref<Storage>& storage, DType dtype);
  void storage(size_t key);
  void tensor_arguments(const Tensor& tensor, size_t key, bool needs_grad);

  rush_checkpoint_format format_;
  Pickle pickle_;
  uint32_t memo_size_ = 0;
  bool has_objects_ = false;
  std::unordered_map<std::string, uint32_t> globals_;
  std::unordered_map<const rush_value*, uint32_t> values_;
  std::unordered_map<const Storage*, size_t> keys_;
};

void Pickler::write_anew(const rush_value& value) {
  if (value.value_class == RUSH_CLASS_OBJECT) return write_object(value);
  switch (value.kind) {
    case RUSH_VALUE_NONE:
      return put(Opcode::none);
    case RUSH_VALUE_BOOL:
      return flag(value.scalar.is_nonzero());
    case RUSH_VALUE_INT:
      if (value.value_class != RUSH_CLASS_LAYOUT) return integer(value.scalar.to_int());
      return call("torch.serialization", "_get_layout", [&] { text("torch.strided"); });
    case RUSH_VALUE_FLOAT:
      return real(value.scalar.real());
    case RUSH_VALUE_COMPLEX:
      return call("__builtin__", "complex", [&] {
        real(value.scalar.real());
        real(value.scalar.imag());
      });
    case RUSH_VALUE_STRING:
      return text(value.bytes);
    case RUSH_VALUE_BYTES:
      return bytes(value);
    case RUSH_VALUE_DTYPE:
      return global("torch", facts(value.dtype).name);
    case RUSH_VALUE_DEVICE:
      return call("torch", "device", [&] { text(describe(value.device)); });
    case RUSH_VALUE_TUPLE:
      if (value.value_class != RUSH_CLASS_SIZE) return items(value, Opcode::tuple);
      return call("torch", "Size", [&] { items(value, Opcode::tuple); });
    case RUSH_VALUE_LIST:
      return list(value);
    case RUSH_VALUE_DICT:
      return dict(value);
    default:
      return tensor(value);
  }
}

void Pickler::write_qualified_name(std::string_view name) {
  const size_t dot = name.rfind('.');
  global(name.substr(0, dot), name.substr(dot + 1));
}

void Pickler::write_object(const rush_value& value) {
  const ObjectClass* object_class = find_object_class(value);
  if (!object_class) {
    fail(RUSH_TYPE_ERROR, "a checkpoint cannot hold an object of the class ",
         quote(get_attribute(value, "class", RUSH_VALUE_STRING).bytes));
  }
  has_objects_ = true;
  const auto construct = [&](std::string_view callable) {
    write_qualified_name(callable);
    items(get_attribute(value, "arguments", RUSH_VALUE_TUPLE), Opcode::tuple);
    put(Opcode::reduce);
  };
  switch (object_class->form) {
    case ObjectForm::reference:
      return write_qualified_name(value.bytes);
    case ObjectForm::arguments:
      return construct(object_class->name);
    case ObjectForm::container:
      construct(object_class->name);
      return items(value, value.kind == RUSH_VALUE_DICT ? Opcode::setitems : Opcode::appends);
    case ObjectForm::attributes:
      write_qualified_name(object_class->name);
      put(Opcode::empty_tuple);
      put(Opcode::newobj);
      put(Opcode::empty_dict);
      items(value, Opcode::setitems);
      return put(Opcode::build);
    case ObjectForm::numpy_dtype:
      construct(value.bytes == "|T" ? kNumpyStringDTypeFactory : object_class->name);
      if (const rush_value* state = find_item(*value.attributes, "state")) {
        write(*state);
        put(Opcode::build);
      }
      return;
    case ObjectForm::numpy_scalar:
      return call("numpy._core.multiarray", "scalar", [&] {
        write(get_attribute(value, "dtype", RUSH_VALUE_STRING));
        write_encoded_bytes(get_attribute(value, "data", RUSH_VALUE_BYTES).bytes);
      });
    case ObjectForm::numpy_array:
      return write_numpy_array(value);
  }
}

void Pickler::write_numpy_array(const rush_value& array) {
  const rush_value& dtype = get_attribute(array, "dtype", RUSH_VALUE_STRING);
  call("numpy._core.multiarray", "_reconstruct", [&] {
    write_qualified_name(kNumpyArrayClass);
    integers({0});
    write_encoded_bytes("b");
  });
  tuple([&] {
    integer(1);
    write(get_attribute(array, "shape", RUSH_VALUE_TUPLE));
    write(dtype);
    write(get_attribute(array, "fortran_order", RUSH_VALUE_BOOL));
    if (!has_object_elements(dtype)) return write_encoded_bytes(get_array_bytes(array));
    put(Opcode::empty_list);
    items(array, Opcode::appends);
  });
  put(Opcode::build);
}

void Pickler::write_encoded_bytes(std::string_view bytes) {
  call("_codecs", "encode", [&] {
    text(utf8_from_latin1(bytes));
    text("latin1");
  });
}

void Pickler::bytes(const rush_value& value) {
  if (value.value_class == RUSH_CLASS_BIG_INT) {
    return value.bytes.size() <= UINT8_MAX ? put_counted<uint8_t>(Opcode::long1, value.bytes)
                                           : put_counted<int32_t>(Opcode::long4, value.bytes);
  }
  const auto encoded = [&] { write_encoded_bytes(value.bytes); };
  value.value_class == RUSH_CLASS_BYTE_ARRAY ? call("__builtin__", "bytearray", encoded)
                                             : encoded();
}

void Pickler::list(const rush_value& value) {
  const auto plain = [&] {
    put(Opcode::empty_list);
    items(value, Opcode::appends);
  };
  if (value.value_class == RUSH_CLASS_PLAIN) return plain();
  call("__builtin__", value.value_class == RUSH_CLASS_SET ? "set" : "frozenset", plain);
}

// Of the dicts, only an OrderedDict has attributes in Python.
void Pickler::dict(const rush_value& value) {
  const auto plain = [&] {
    put(Opcode::empty_dict);
    items(value, Opcode::setitems);
  };
  if (!value.attributes && value.value_class != RUSH_CLASS_ORDERED_DICT) {
    return value.value_class == RUSH_CLASS_COUNTER ? call("collections", "Counter", plain)
                                                   : plain();
  }
  empty_ordered_dict();
  items(value, Opcode::setitems);
  if (!value.attributes) return;
  write(*value.attributes);
  put(Opcode::build);
}

// A record has the dtype of the first tensor that uses it.
size_t Pickler::record_for(const Ref<Storage>& storage, DType dtype) {
  const auto [found, is_new] = keys_.emplace(storage.get(), keys_.size());
  const bool is_whole = storage->bytes % item_size(dtype) == 0;
  if (is_new) pickle_.records.push_back({storage, is_whole ? dtype : DType::uint8});
  return found->second;
}

void Pickler::storage(size_t key) {
  const auto& [stored, dtype] = pickle_.records[key];
  tuple([&] {
    text("storage");
    global("torch", names_of(dtype).storage);
    text(describe(key));
    text(describe(stored->device));
    integer(stored->bytes / item_size(dtype));
    if (format_ == RUSH_FORMAT_TORCH_LEGACY) put(Opcode::none);
  });
  put(Opcode::binpersid);
}

void Pickler::tensor_arguments(const Tensor& tensor, size_t key, bool needs_grad) {
  storage(key);
  integer(tensor->offset);
  integers(tensor->sizes);
  integers(tensor->strides);
  flag(needs_grad);
  empty_ordered_dict();
  if (pickle_.records[key].dtype != tensor->dtype) global("torch", facts(tensor->dtype).name);
  if (!tensor->has_bits()) return;
  put(Opcode::empty_dict);
  for (const auto& [name, is_set] : {std::pair{"conj", tensor->is_conj}, {"neg", tensor->is_neg}}) {
    if (!is_set) continue;
    text(name);
    flag(true);
    put(Opcode::setitem);
  }
}

void Pickler::tensor(const rush_value& value) {
  const Tensor& tensor = value.tensor;
  const size_t key = record_for(tensor->storage, tensor->dtype);
  if (value.value_class == RUSH_CLASS_STORAGE) return storage(key);
  const char* rebuild =
      pickle_.records[key].dtype == tensor->dtype ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3";
  const bool is_parameter = value.value_class == RUSH_CLASS_PARAMETER;
  const auto arguments = [&] {
    tensor_arguments(tensor, key, !is_parameter && requires_grad(tensor));
  };
  if (is_parameter) {
    call("torch._utils", value.attributes ? "_rebuild_parameter_with_state" : "_rebuild_parameter",
         [&] {
           call("torch._utils", rebuild, arguments);
           flag(requires_grad(tensor));
           empty_ordered_dict();
           if (value.attributes) write(*value.attributes);
         });
  } else if (value.attributes) {
    call("torch._tensor", "_rebuild_from_type_v2", [&] {
      global("torch._utils", rebuild);
      global("torch", "Tensor");
      tuple(arguments);
      write(*value.attributes);
    });
  } else {
    call("torch._utils", rebuild, arguments);
  }
}

}  // namespace

Pickle pickle(const rush_value& value, rush_checkpoint_format format) {
  check_contents(value, RUSH_VALUE_ERROR);
  return Pickler(format).run(value);
}

}  // namespace rush::io
