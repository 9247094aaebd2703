#include "objects.h"

#include <unordered_map>
#include <vector>

#include "tensor.h"
#include "values.h"

namespace rush::python {
namespace {

struct Class {
  const char* module;
  const char* name;
  rush_value_kind kind;
  rush_value_class value_class;
};
constexpr Class kClasses[] = {
    {"builtins", "dict", RUSH_VALUE_DICT, RUSH_CLASS_PLAIN},
    {"builtins", "list", RUSH_VALUE_LIST, RUSH_CLASS_PLAIN},
    {"builtins", "tuple", RUSH_VALUE_TUPLE, RUSH_CLASS_PLAIN},
    {"builtins", "bytes", RUSH_VALUE_BYTES, RUSH_CLASS_PLAIN},
    {"rushlight", "Tensor", RUSH_VALUE_TENSOR, RUSH_CLASS_PLAIN},
    {"collections", "OrderedDict", RUSH_VALUE_DICT, RUSH_CLASS_ORDERED_DICT},
    {"collections", "Counter", RUSH_VALUE_DICT, RUSH_CLASS_COUNTER},
    {"rushlight", "Size", RUSH_VALUE_TUPLE, RUSH_CLASS_SIZE},
    {"builtins", "set", RUSH_VALUE_LIST, RUSH_CLASS_SET},
    {"builtins", "frozenset", RUSH_VALUE_LIST, RUSH_CLASS_FROZEN_SET},
    {"builtins", "bytearray", RUSH_VALUE_BYTES, RUSH_CLASS_BYTE_ARRAY},
    {"rushlight", "UntypedStorage", RUSH_VALUE_TENSOR, RUSH_CLASS_STORAGE},
    {"rushlight.nn.parameter", "Parameter", RUSH_VALUE_TENSOR, RUSH_CLASS_PARAMETER},
};

// Each is imported when first needed.
PyObject* type_of(const Class& known) {
  static PyObject* types[std::size(kClasses)];
  PyObject*& type = types[&known - kClasses];
  if (!type) type = import_from(known.module, known.name).release();
  return type;
}

Tagged make(const rush_value_info& info, rush_value_class value_class = RUSH_CLASS_PLAIN,
            rush_value* attributes = nullptr) {
  rush_value* value;
  check(rush_value_new(&info, &value));
  Tagged plain(value);
  if (value_class == RUSH_CLASS_PLAIN && !attributes) return plain;
  check(rush_value_with_class(plain.get(), value_class, attributes, &value));
  return Tagged(value);
}

Tagged make_bytes(rush_value_kind kind, PyObject* bytes, rush_value_class value_class = {}) {
  rush_value_info info{};
  info.kind = kind;
  info.bytes = PyBytes_AS_STRING(bytes);
  info.size = Py_SIZE(bytes);
  return make(info, value_class);
}

Ref call_serialization(const char* name, PyObject* argument) {
  return own(PyObject_CallOneArg(import_from("rushlight.serialization", name).get(), argument));
}

// Imports a function of rushlight._checkpoint_objects on first use.
PyObject* get_function(Ref& cached, const char* name) {
  if (!cached) cached = import_from("rushlight._checkpoint_objects", name);
  return cached.get();
}

// Null if it is not a number, a string, or one of the package's constants.
Tagged tag_simple(PyObject* object) {
  rush_value_info info{};
  rush_layout layout;
  if (object == Py_None) return make(info);
  if (PyUnicode_CheckExact(object)) {
    Ref utf8 = own(PyUnicode_AsEncodedString(object, "utf-8", "surrogatepass"));
    return make_bytes(RUSH_VALUE_STRING, utf8.get());
  }
  if (PyLong_CheckExact(object)) {
    int overflow;
    PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow) {
      return make_bytes(RUSH_VALUE_BYTES, call_serialization("_int_to_bytes", object).get(),
                        RUSH_CLASS_BIG_INT);
    }
  }
  bool is_number = PyLong_CheckExact(object) || PyFloat_CheckExact(object) ||
                   PyBool_Check(object) || PyComplex_CheckExact(object);
  if (is_number && read_number(object, info.scalar)) {
    info.kind = RUSH_VALUE_BOOL + info.scalar.kind - RUSH_SCALAR_BOOL;
  } else if (!PyType_Check(object) && read_dtype(object, info.dtype)) {
    info.kind = RUSH_VALUE_DTYPE;
  } else if (read_device(object, info.device)) {
    info.kind = RUSH_VALUE_DEVICE;
  } else if (read_layout(object, layout)) {
    info.kind = RUSH_VALUE_INT;
    info.scalar = rush_scalar_int(layout);
    return make(info, RUSH_CLASS_LAYOUT);
  } else {
    return nullptr;
  }
  return make(info);
}

class Tagger {
 public:
  bool keeps_attributes;

  Tagged tag(PyObject* object, int depth) {
    if (!PyUnicode_Check(object) || PyUnicode_CheckExact(object)) {
      if (Tagged simple = tag_simple(object)) return simple;
    }
    auto [found, is_new] = seen_.try_emplace(object);
    Seen& seen = found->second;
    if (is_new) {
      if (depth > RUSH_MAX_CHECKPOINT_DEPTH) {
        fail(PyExc_ValueError, "save: a checkpoint's values nest at most %d deep",
             RUSH_MAX_CHECKPOINT_DEPTH);
      }
      seen.object = share(object);
      seen.value = tag_anew(object, depth);
    }
    if (!seen.value) {
      fail(PyExc_ValueError, "save: a %s contains itself", Py_TYPE(object)->tp_name);
    }
    rush_value_retain(seen.value.get());
    return Tagged(seen.value.get());
  }

 private:
  Tagged tag_anew(PyObject* object, int depth) {
    for (const Class& known : kClasses) {
      if (type_of(known) == &Py_TYPE(object)->ob_base.ob_base) return tag_as(known, object, depth);
    }
    if (keeps_attributes) {
      Ref encoded = own(PyObject_CallOneArg(get_function(encode_object_, "encode_object"), object));
      if (encoded.get() != Py_None) {
        const Tagged data = tag(PyTuple_GET_ITEM(encoded.get(), 0), depth);
        const Tagged attributes = tag(PyTuple_GET_ITEM(encoded.get(), 1), depth + 1);
        rush_value* value;
        check(rush_value_with_class(data.get(), RUSH_CLASS_OBJECT, attributes.get(), &value));
        return Tagged(value);
      }
    }
    return tag(call_serialization("_plain_form", object).get(), depth + 1);
  }

  Tagged tag_as(const Class& known, PyObject* object, int depth) {
    rush_value_info info{};
    info.kind = known.kind;
    if (known.kind == RUSH_VALUE_BYTES) {
      return make_bytes(known.kind, own(PyBytes_FromObject(object)).get(), known.value_class);
    }
    if (known.value_class == RUSH_CLASS_STORAGE) {
      Ref bytes = own(PyObject_GetAttrString(object, "_bytes"));
      info.tensor = expect_tensor(bytes.get(), "a storage's bytes");
      return make(info, known.value_class);
    }
    std::vector<Tagged> items;
    Ref attributes;
    if (known.kind == RUSH_VALUE_TENSOR) {
      info.tensor = handle_of(object);
      if (keeps_attributes) attributes.reset(Py_XNewRef(as_tensor(object)->dict));
    } else {
      Ref iterator = own(PyObject_GetIter(object));
      while (Ref item{PyIter_Next(iterator.get())}) {
        items.push_back(tag(item.get(), depth + 1));
        if (known.kind != RUSH_VALUE_DICT) continue;
        items.push_back(tag(own(PyObject_GetItem(object, item.get())).get(), depth + 1));
      }
      if (PyErr_Occurred()) throw PythonError{};
      if (known.value_class == RUSH_CLASS_ORDERED_DICT) {
        attributes = own(PyObject_GetAttrString(object, "__dict__"));
      }
    }
    static_assert(sizeof(Tagged) == sizeof(rush_value*));
    info.items = reinterpret_cast<rush_value* const*>(items.data());
    info.size = std::ssize(items);
    bool has_attributes = attributes && PyDict_GET_SIZE(attributes.get()) > 0;
    return make(info, known.value_class,
                has_attributes ? tag(attributes.get(), depth + 1).get() : nullptr);
  }

  struct Seen {
    Ref object;    // Keeps its address from reuse.
    Tagged value;  // Null while its items are being tagged.
  };
  std::unordered_map<PyObject*, Seen> seen_;
  Ref encode_object_;
};

// A loaded value does not nest deeply, so this may recurse.
class Untagger {
 public:
  Ref untag(rush_value* value) {
    rush_value_info info;
    rush_value_class value_class;
    rush_value* attributes;
    check(rush_value_get_info(value, &info));
    check(rush_value_get_class(value, &value_class, &attributes));
    if (value_class == RUSH_CLASS_OBJECT) return untag_object(value, info, attributes);
    if (info.kind == RUSH_VALUE_NONE) return share(Py_None);
    if (value_class == RUSH_CLASS_LAYOUT) return import_from("rushlight", "strided");
    if (info.kind <= RUSH_VALUE_COMPLEX) return own(from_number(info.scalar));
    Ref& made = made_[value];
    if (!made) {
      made = untag_anew(info, value_class);
      if (attributes && !PyDict_CheckExact(made.get())) {
        Ref own_attributes = own(PyObject_GetAttrString(made.get(), "__dict__"));
        check(PyDict_Update(own_attributes.get(), untag(attributes).get()));
      }
    }
    return share(made.get());
  }

 private:
  Ref untag_object(rush_value* value, const rush_value_info& info, rush_value* attributes) {
    Ref& made = made_[value];
    if (!made) {
      Ref data =
          info.kind <= RUSH_VALUE_COMPLEX ? own(from_number(info.scalar)) : untag_plain(info);
      made = own(PyObject_CallFunctionObjArgs(get_function(decode_object_, "decode_object"),
                                              data.get(), untag(attributes).get(), nullptr));
    }
    return share(made.get());
  }

  Ref untag_anew(const rush_value_info& info, rush_value_class value_class) {
    Ref plain = untag_plain(info);
    if (value_class == RUSH_CLASS_BIG_INT)
      return call_serialization("_int_from_bytes", plain.get());
    for (const Class& known : kClasses) {
      if (value_class == RUSH_CLASS_PLAIN || known.value_class != value_class) continue;
      if (value_class != RUSH_CLASS_PARAMETER) {
        return own(PyObject_CallOneArg(type_of(known), plain.get()));
      }
      PyObject* requires_grad = info_of(info.tensor).requires_grad ? Py_True : Py_False;
      return own(PyObject_CallFunctionObjArgs(type_of(known), plain.get(), requires_grad, nullptr));
    }
    return plain;
  }

  Ref untag_plain(const rush_value_info& info) {
    auto item = [&](Py_ssize_t i) { return untag(info.items[i]).release(); };
    switch (info.kind) {
      case RUSH_VALUE_TENSOR:
        return own(wrap_borrowed(info.tensor));
      case RUSH_VALUE_STRING:
        return own(PyUnicode_DecodeUTF8(info.bytes, info.size, "surrogatepass"));
      case RUSH_VALUE_BYTES:
        return own(PyBytes_FromStringAndSize(info.bytes, info.size));
      case RUSH_VALUE_DTYPE:
        return own(from_dtype(info.dtype));
      case RUSH_VALUE_DEVICE:
        return own(PyObject_CallFunction(
            import_from("rushlight", "device").get(), info.device.index < 0 ? "s" : "si",
            rush_device_type_name(info.device.type), info.device.index));
      case RUSH_VALUE_TUPLE:
        return own(build_tuple(info.size, item));
      case RUSH_VALUE_LIST:
        return own(PySequence_List(own(build_tuple(info.size, item)).get()));
      default:
        Ref dict = own(PyDict_New());
        for (int64_t i = 0; i < info.size; i += 2) {
          check(PyDict_SetItem(dict.get(), Ref(item(i)).get(), Ref(item(i + 1)).get()));
        }
        return dict;
    }
  }

  std::unordered_map<rush_value*, Ref> made_;
  Ref decode_object_;
};

}  // namespace

Tagged to_tagged(PyObject* object, bool keeps_attributes) {
  Tagger tagger;
  tagger.keeps_attributes = keeps_attributes;
  return tagger.tag(object, 0);
}
Ref from_tagged(rush_value* value) { return Untagger().untag(value); }

}  // namespace rush::python
