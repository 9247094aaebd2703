#include "io/rebuild.h"

#include <algorithm>

#include "autograd/history.h"
#include "io/call.h"
#include "io/numpy.h"

namespace rush::io {
namespace {

Value of_class(rush_value_kind kind, rush_value_class value_class) {
  Value value = new_value(kind);
  value->value_class = value_class;
  return value;
}

template <rush_value_kind kKind, rush_value_class kClass>
Value collection(const Call& call) {
  Value value = of_class(kKind, kClass);
  const std::span items = call.sequence(0);
  value->items.assign(items.begin(), items.end());
  call.expect(kClass != RUSH_CLASS_SIZE || std::ranges::all_of(items, [](const Value& item) {
                return item->kind == RUSH_VALUE_INT;
              }));
  return value;
}

// Python 2 passes the items as pairs.
Value ordered_dict(const Call& call) {
  Value dict = of_class(RUSH_VALUE_DICT, RUSH_CLASS_ORDERED_DICT);
  for (const Value& pair : call.sequence(0)) {
    call.expect(pair->items.size() == 2);
    dict->items.insert(dict->items.end(), pair->items.begin(), pair->items.end());
  }
  return dict;
}

Value counter(const Call& call) {
  Value dict = of_class(RUSH_VALUE_DICT, RUSH_CLASS_COUNTER);
  dict->items = call.at(0, RUSH_VALUE_DICT).items;
  return dict;
}

// Protocol 2 has no bytes, so it passes them as text to be encoded.
template <rush_value_class kClass>
Value bytes(const Call& call) {
  Value value = of_class(RUSH_VALUE_BYTES, kClass);
  if (call.size() == 1) value->bytes = call.at(0, RUSH_VALUE_BYTES).bytes;
  if (call.size() < 2) return value;
  call.expect(call.text(1) == "latin1" || call.text(1) == "latin-1");
  const std::string& text = call.text(0);
  for (size_t i = 0; i < text.size(); ++i) {
    const uint8_t lead = text[i];
    call.expect(lead < 0x80 || ((lead & 0xfe) == 0xc2 && i + 1 < text.size()));
    value->bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6 | (text[++i] & 0x3f));
  }
  return value;
}

Value device(const Call& call) {
  const std::string name = call.text(0) + (call.size() > 1 ? ":" + describe(call.integer(1)) : "");
  try {
    return to_value(parse_device(name));
  } catch (const Error&) {
    reject("the file holds the unknown device ", quote(name));
  }
}

Value layout(const Call& call) {
  if (call.text(0) != "torch.strided")
    reject("the layout ", quote(call.text(0)), " is not supported");
  Value value = to_value(Layout::strided);
  value->value_class = RUSH_CLASS_LAYOUT;
  return value;
}

void mark_requires_grad(const Call& call, const Tensor& tensor, bool requires_grad) {
  call.expect(!requires_grad || is_inexact(tensor->dtype));
  if (requires_grad) set_requires_grad(tensor, true);
}

// (storage, offset, sizes, strides), then from version 2 (requires_grad, hooks), from version 3
// the dtype, and last of all the conjugate and negative bits if either is set.
template <int kVersion>
Value tensor(const Call& call) {
  const rush_value& stored = call.at(0, RUSH_VALUE_TENSOR);
  const DType dtype = kVersion < 3 ? stored.dtype : call.at(6, RUSH_VALUE_DTYPE).dtype;
  const Ints sizes = call.shape(2), strides = call.shape(3);
  call.expect(stored.value_class == RUSH_CLASS_STORAGE && sizes.size() == strides.size());
  call.expect(stored.tensor->address() % item_size(facts(dtype).real) == 0);
  const Tensor made =
      call.storages.tensor(stored.tensor->storage, dtype, sizes, strides, call.integer(1));
  constexpr size_t kBits = kVersion + 4;
  if (call.size() > kBits && call.any(kBits)->kind != RUSH_VALUE_NONE) {
    const rush_value& bits = call.at(kBits, RUSH_VALUE_DICT);
    call.expect(bits.items.size() <= 4);
    // As in PyTorch, a key's presence is what counts.
    made->is_conj = find_item(bits, "conj") && category(dtype) == Category::complex;
    made->is_neg = find_item(bits, "neg");
    call.expect(!made->is_neg || dtype != DType::bool_);
  }
  mark_requires_grad(call, made, kVersion > 1 && call.flag(4));
  return to_value(made);
}

// (tensor, requires_grad, hooks), and perhaps the attributes.
Value parameter(const Call& call) {
  const rush_tensor& data = *call.at(0, RUSH_VALUE_TENSOR).tensor;
  call.expect(call.any(0)->value_class != RUSH_CLASS_OBJECT);
  Value value = of_class(RUSH_VALUE_TENSOR, RUSH_CLASS_PARAMETER);
  value->tensor =
      call.storages.tensor(data.storage, data.dtype, data.sizes, data.strides, data.offset);
  value->tensor->is_conj = data.is_conj;
  value->tensor->is_neg = data.is_neg;
  mark_requires_grad(call, value->tensor, call.size() < 2 || call.flag(1));
  if (call.size() > 3) call.rebuilder.set_state(*value, call.any(3));
  return value;
}

// (function, class, arguments, attributes)
Value tensor_with_attributes(const Call& call) {
  const rush_value& function = call.at(0, kGlobal);
  call.expect(function.bytes.starts_with("torch._utils._rebuild_tensor"));
  call.expect(call.at(1, kGlobal).bytes == "torch.Tensor");
  Value value = call.rebuilder.call(function, *call.any(2));
  call.rebuilder.set_state(*value, call.any(3));
  return value;
}

Value libtorch_module(const Call&) { return of_class(RUSH_VALUE_DICT, RUSH_CLASS_MODULE); }

Value rebuild_empty_numpy_array(const Call& call) {
  call.expect(call.at(0, kGlobal).bytes == kNumpyArrayClass);
  return shallow_copy(*call.any(0));
}

// (values, {}), of a class in torch.return_types.
Value rebuild_named_results(const Call& call) {
  return collection<RUSH_VALUE_TUPLE, RUSH_CLASS_PLAIN>(call);
}

struct Known {
  std::string_view name;
  Value (*make)(const Call&);  // Null for a class that is only named.
};
constexpr Known kKnown[] = {
    {"torch._utils._rebuild_tensor_v2", tensor<2>},
    {"collections.OrderedDict", ordered_dict},
    {"torch._utils._rebuild_parameter", parameter},
    {"torch._utils._rebuild_parameter_with_state", parameter},
    {"torch.nn.parameter.Parameter", parameter},
    {"torch._utils._rebuild_tensor", tensor<1>},
    {"torch._utils._rebuild_tensor_v3", tensor<3>},
    {"torch._tensor._rebuild_from_type_v2", tensor_with_attributes},
    {"torch._tensor._rebuild_from_type", tensor_with_attributes},
    {"torch.Tensor", nullptr},
    {"torch.Size", collection<RUSH_VALUE_TUPLE, RUSH_CLASS_SIZE>},
    {"torch.device", device},
    {"torch.serialization._get_layout", layout},
    {"torch.torch_version.TorchVersion",
     [](const Call& call) { return to_value(std::string_view(call.text(0))); }},
    {"collections.Counter", counter},
    {"builtins.set", collection<RUSH_VALUE_LIST, RUSH_CLASS_SET>},
    {"builtins.frozenset", collection<RUSH_VALUE_LIST, RUSH_CLASS_FROZEN_SET>},
    {"builtins.complex",
     [](const Call& call) { return to_value(Scalar(call.real(0), call.real(1))); }},
    {"builtins.bytes", bytes<RUSH_CLASS_PLAIN>},
    {"builtins.bytearray", bytes<RUSH_CLASS_BYTE_ARRAY>},
    {"_codecs.encode", bytes<RUSH_CLASS_PLAIN>},
    {"__torch__.Module", libtorch_module},
    {"torch.return_types", rebuild_named_results},
    {"numpy._core.multiarray.scalar", rebuild_numpy_scalar},
    {"numpy._core.multiarray._reconstruct", rebuild_empty_numpy_array},
    {"numpy._core.numeric._frombuffer", rebuild_numpy_array_from_buffer},
    {kNumpyStringDTypeFactory, rebuild_numpy_string_dtype},
};

const Known* find_known(std::string_view name) {
  const Known* found = std::ranges::find(kKnown, name, &Known::name);
  return found == std::end(kKnown) ? nullptr : found;
}

// One name for each class, whichever version of Python or NumPy pickled it.
std::string get_canonical_name(std::string_view module, std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kRenames[] = {
      {"__builtin__.xrange", "builtins.range"}, {"__builtin__.long", "builtins.int"},
      {"__builtin__.unicode", "builtins.str"},  {"__builtin__.", "builtins."},
      {"pathlib._local.", "pathlib."},          {"numpy.core.", "numpy._core."}};
  if (module == "torch.return_types") return std::string(module);
  if (module.starts_with("__torch__.___torch_mangle_")) module = "__torch__";
  std::string path = std::string(module).append(".").append(name);
  if (path == "numpy.memmap") return std::string(kNumpyArrayClass);
  for (const auto& [prefix, replacement] : kRenames) {
    if (path.starts_with(prefix)) return path.replace(0, prefix.size(), replacement);
  }
  return path;
}

std::optional<DType> storage_dtype(std::string_view name) {
  if (name == "torch.storage.UntypedStorage" || name == "torch.UntypedStorage") return DType::uint8;
  for (const std::string_view module : {"torch.", "torch.cuda."}) {
    for (const DTypeNames& names : kDTypeNames) {
      if (name.starts_with(module) && name.substr(module.size()) == names.storage) {
        return names.dtype;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Value Rebuilder::global(std::string_view module, std::string_view name) {
  for (const DTypeNames& names : kDTypeNames) {
    if (module == "torch" && name == facts(names.dtype).name) return to_value(names.dtype);
  }
  const std::string path = get_canonical_name(module, name);
  if (Value reference = make_class_reference(path)) return reference;
  if (find_known(path) || storage_dtype(path) || find_object_class(path)) {
    Value global = new_value(kGlobal);
    global->bytes = path;
    return global;
  }
  if (module.starts_with("__torch__")) {
    reject("the file is a TorchScript program, of the class ", quote(path), ", not a checkpoint");
  }
  reject("the file needs the class or function ", quote(path),
         ", which is not supported: loading never runs code, and makes only dense tensors of the "
         "twelve dtypes, NumPy arrays and the standard library's data types");
}

Value Rebuilder::call(const rush_value& callee, const rush_value& arguments) {
  if (callee.kind == kGlobal || has_form(callee, ObjectForm::reference)) {
    if (const Known* known = find_known(callee.bytes); known && known->make) {
      return known->make(Call(known->name, arguments, *this, storages_));
    }
    if (const ObjectClass* known = find_object_class(callee.bytes); known && known->rebuild) {
      return known->rebuild(Call(known->name, arguments, *this, storages_));
    }
    reject("the file calls the class or function ", quote(callee.bytes),
           ", which is not supported");
  }
  reject("corrupt pickle: the object being called is not callable");
}

// ("storage", class, key, location, count), and in the legacy format what it is a view of.
Value Rebuilder::storage(const rush_value& persistent_id) {
  const Call id("storage", persistent_id, *this, storages_);
  const std::optional<DType> dtype = storage_dtype(id.at(1, kGlobal).bytes);
  const int64_t count = id.integer(4);
  constexpr size_t kLongestName = 256;
  id.expect(id.text(0) == "storage" && dtype && count >= 0 && count < INT64_MAX / 16 &&
            id.text(2).size() <= kLongestName && id.text(3).size() <= kLongestName);
  if (id.size() > 5 && id.any(5)->kind != RUSH_VALUE_NONE) {
    reject("the file holds a view of a storage, which PyTorch has not written since version 0.4");
  }
  StoredBytes stored{id.text(2), id.text(3), *dtype, count * item_size(*dtype)};
  if (locate_ && !storages_.find(stored.name)) locate_(stored);
  Value value = of_class(RUSH_VALUE_TENSOR, RUSH_CLASS_STORAGE);
  const Storages::Entry& entry = storages_.declare(std::move(stored));
  value->tensor = storages_.tensor(entry.storage, DType::uint8, {entry.size}, {1}, 0);
  value->dtype = *dtype;
  return value;
}

void Rebuilder::set_state(rush_value& target, const Value& state) {
  if (state->kind == RUSH_VALUE_NONE) return;
  if (target.kind == kGlobal && target.bytes == kNumpyArrayClass) {
    const Value array = rebuild_numpy_array(Call(kNumpyArrayClass, *state, *this, storages_));
    target.kind = array->kind;
    target.value_class = array->value_class;
    target.tensor = std::move(array->tensor);
    target.bytes = std::move(array->bytes);
    target.items = std::move(array->items);
    target.attributes = std::move(array->attributes);
    return;
  }
  if (target.value_class == RUSH_CLASS_OBJECT) {
    if (set_object_state(target, state)) return;
    reject("corrupt pickle: invalid state for a ", find_object_class(target)->name);
  }
  const bool takes_state = target.value_class == RUSH_CLASS_ORDERED_DICT ||
                           target.kind == RUSH_VALUE_TENSOR ||
                           target.value_class == RUSH_CLASS_MODULE;
  bool is_sound = takes_state && state->kind == RUSH_VALUE_DICT;
  for (size_t i = 0; is_sound && i < state->items.size(); i += 2) {
    is_sound = state->items[i]->kind == RUSH_VALUE_STRING;
  }
  if (!is_sound) reject("the file is damaged: it gives bad attributes to a value");
  if (target.value_class == RUSH_CLASS_MODULE) {
    target.items = state->items;
  } else if (!state->items.empty()) {
    target.attributes = state;
  }
}

}  // namespace rush::io
