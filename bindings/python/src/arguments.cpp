#include "arguments.h"

#include <algorithm>

#include "values.h"

namespace rush::python {
namespace {

PyObject* keyword_ids;

KeywordId keyword_id(PyObject* name) {
  PyObject* id = PyDict_GetItem(keyword_ids, name);
  return id ? static_cast<KeywordId>(PyLong_AsLong(id)) : kNoKeyword;
}

size_t find_parameter(std::span<const Parameter> parameters, KeywordId id) {
  if (id == kNoKeyword) return parameters.size();
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].name == id || parameters[i].other_name == id) return i;
  }
  return find_parameter(parameters, keywords[id].stands_for);
}

bool takes_none(const Parameter& parameter) {
  return parameter.presence == Presence::kRequiredOrNone ||
         parameter.presence == Presence::kDefaultOrNone;
}

Value none_of(Kind kind) {
  switch (kind) {
    case Kind::kInts:
      return {.ints = {nullptr, RUSH_ABSENT}};
    case Kind::kDtype:
    case Kind::kLayout:
    case Kind::kMemoryFormat:
      return {.code = -1};
    case Kind::kDevice:
      return {.device = {RUSH_DEVICE_NONE, -1}};
    default:
      return {.scalar = {}};  // All zeros.
  }
}

}  // namespace

PyObject* Bound::keep(Ref object) {
  if (!kept_) kept_ = check(PyList_New(0));
  check(PyList_Append(kept_, object.get()));
  return object.get();
}

template <typename Item>
Item* Bound::allocate(size_t count) {
  size_t size = count * sizeof(Item);
  if (size > kScratchSize - scratch_used_) {
    PyObject* block = keep(own(PyByteArray_FromStringAndSize(nullptr, size)));
    return reinterpret_cast<Item*>(PyByteArray_AS_STRING(block));
  }
  return reinterpret_cast<Item*>(scratch_ + std::exchange(scratch_used_, scratch_used_ + size));
}

inline rush_tensor* Bound::take_tensor(PyObject* object) {
  TensorObject* tensor = as_tensor(object);
  if (tensor->intercepts && !interceptor) interceptor = object;
  elements += element_count(tensor->handle);
  return tensor->handle;
}

inline bool Bound::read_scalar(PyObject* object, rush_scalar& number) const {
  if (!is_tensor(object)) return read_number(object, number);
  if (matching_ == Matching::kStrict) return false;
  rush_tensor_info info = info_of(handle_of(object));
  if (info.rank != 0 || info.requires_grad) return false;
  check(rush_item(&context, handle_of(object), &number));
  return true;
}

inline bool Bound::read_int(PyObject* object, int64_t& integer) const {
  if (PyLong_CheckExact(object)) [[likely]] {
    integer = to_int64(object);
    return true;
  }
  if (is_tensor(object)) {
    if (matching_ == Matching::kStrict) return false;
    rush_tensor_info info = info_of(handle_of(object));
    if (info.numel != 1 || number_kind(info.dtype) != RUSH_SCALAR_INT) return false;
  } else if (PyBool_Check(object) || !PyIndex_Check(object) || is_numpy_array(object)) {
    return false;
  }
  integer = to_int64(object);
  return true;
}

bool Bound::read_items(const Parameter& parameter, std::span<PyObject* const> items, Value& value) {
  if (parameter.kind == Kind::kInts) {
    int64_t* data = allocate<int64_t>(items.size());
    value.ints = {data, std::ssize(items)};
    return std::ranges::all_of(items, [&](PyObject* item) { return read_int(item, *data++); });
  }
  rush_tensor** data = allocate<rush_tensor*>(items.size());
  value.tensors = {data, std::ssize(items)};
  for (PyObject* item : items) {
    bool is_gap = item == Py_None && parameter.kind == Kind::kTensorsOrNones;
    if (!is_gap && !is_tensor(item)) return false;
    *data++ = is_gap ? nullptr : take_tensor(item);
  }
  return true;
}

inline bool Bound::read(const Parameter& parameter, PyObject* object, Value& value) {
  rush_scalar number;
  switch (parameter.kind) {
    case Kind::kTensor:
    case Kind::kTensorOrNumber:
      if (is_tensor(object)) [[likely]] {
        value.tensor = take_tensor(object);
        return true;
      }
      if (parameter.kind == Kind::kTensor || !read_number(object, number)) return false;
      check(rush_tensor_from_number(number, &value.tensor));
      numbers_[number_count_++] = value.tensor;
      return true;
    case Kind::kInts:
      if (int64_t single; parameter.repeat && !is_list_or_tuple(object)) {
        if (!read_int(object, single)) return false;
        int64_t* data = allocate<int64_t>(parameter.repeat);
        std::fill_n(data, parameter.repeat, single);
        value.ints = {data, parameter.repeat};
        return true;
      }
      [[fallthrough]];
    case Kind::kTensors:
    case Kind::kTensorsOrNones:
      if (PyList_Check(object)) {
        // An item's __index__, or another thread during a long op, could change the list.
        bool is_plain = std::ranges::all_of(items_of(object),
                                            [](PyObject* item) { return PyLong_CheckExact(item); });
        if (!is_plain) object = keep(own(PyList_AsTuple(object)));
      }
      return is_list_or_tuple(object) && read_items(parameter, items_of(object), value);
    case Kind::kScalar:
      return read_scalar(object, value.scalar);
    case Kind::kInt:
      value.integer = {true, 0};
      return read_int(object, value.integer.value);
    case Kind::kFloat:
      if (!read_scalar(object, number) || number.kind == RUSH_SCALAR_COMPLEX) return false;
      if (number.kind == RUSH_SCALAR_BOOL && matching_ == Matching::kStrict) return false;
      value.real = {true, real_of(number)};
      return true;
    case Kind::kBool:
      value.flag = {true, object == Py_True};
      return PyBool_Check(object);
    case Kind::kStr:
      if (!PyUnicode_Check(object)) return false;
      if (!PyArg_Parse(object, "s", &value.text)) throw PythonError{};
      return true;
    case Kind::kDtype:
      return read_dtype(object, value.code);
    case Kind::kLayout:
      return read_layout(object, value.code);
    case Kind::kDevice:
      return read_device(object, value.device);
    case Kind::kMemoryFormat:
      return read_memory_format(object, value.code);
    case Kind::kGenerator:
      return read_generator(object, value.generator);
  }
  return false;
}

bool Bound::read_outs(const Overload& overload) {
  std::span<PyObject*> outs(&out, 1);
  if (overload.result_count > 1) {
    if (!is_list_or_tuple(out)) return false;
    out = keep(own(PySequence_Tuple(out)));
    outs = items_of(out);
  }
  if (outs.size() != overload.result_count || !std::ranges::all_of(outs, is_tensor)) return false;
  Value* value = values + overload.parameters.size();
  for (PyObject* tensor : outs) value++->tensor = take_tensor(tensor);
  return true;
}

Mismatch Bound::place_keywords(const Overload& overload, const Arguments& arguments,
                               PyObject** given) {
  for (Py_ssize_t i = 0; i < arguments.named_count(); ++i) {
    PyObject* name = PyTuple_GET_ITEM(arguments.names, i);
    PyObject* object = arguments.items[arguments.count + i];
    KeywordId id = keyword_id(name);
    size_t index = find_parameter(overload.parameters, id);
    if (index < overload.parameters.size()) {
      if (given[index]) return {Mismatch::kRepeated, static_cast<uint8_t>(index)};
      given[index] = object;
    } else if (id == kOutKeyword && (overload.call_out || object == Py_None)) {
      out = object == Py_None ? nullptr : object;
    } else if (id == kRequiresGradKeyword && overload.is_factory && PyBool_Check(object)) {
      requires_grad = object == Py_True;
    } else {
      return {Mismatch::kUnknown, 0, name};
    }
  }
  return {};
}

Mismatch Bound::bind(const Overload& overload, const Arguments& arguments, Matching matching) {
  Py_ssize_t last = overload.positional_count - 1;
  bool gathers =
      overload.gathers && arguments.count > last && !is_list_or_tuple(arguments.items[last]);
  if (arguments.count > overload.positional_count && !gathers) return {Mismatch::kTooMany};
  clear();
  out = interceptor = nullptr;
  elements = scratch_used_ = 0;
  requires_grad = false;
  matching_ = matching;

  auto count = std::ssize(overload.parameters);
  Py_ssize_t given_count = gathers ? overload.positional_count : arguments.count;
  PyObject* const* given = arguments.items;
  PyObject* placed[kMaxValues];
  if (arguments.names) {
    for (Py_ssize_t i = 0; i < count; ++i) placed[i] = i < given_count ? given[i] : nullptr;
    if (Mismatch mismatch = place_keywords(overload, arguments, placed)) return mismatch;
    given = placed;
    given_count = count;
  }

  for (uint8_t i = 0; i < count; ++i) {
    const Parameter& parameter = overload.parameters[i];
    PyObject* object = i < given_count ? given[i] : nullptr;
    if (!object) {
      bool may_be_left_out = parameter.presence >= Presence::kDefault ||
                             (matching == Matching::kLoose && takes_none(parameter));
      if (!may_be_left_out) return {Mismatch::kMissing, i};
      values[i] = parameter.fallback;
    } else if (object == Py_None && takes_none(parameter)) {
      values[i] = none_of(parameter.kind);
    } else if (gathers && i == last) {
      std::span rest(arguments.items + last, arguments.items + arguments.count);
      if (!read_items(parameter, rest, values[i])) return {Mismatch::kWrongType, i};
    } else if (!read(parameter, object, values[i])) {
      return {Mismatch::kWrongType, i, object};
    }
  }
  if (out && !read_outs(overload)) return {Mismatch::kBadOut};
  return {};
}

void load_keywords() {
  keyword_ids = check(PyDict_New());
  for (size_t id = 0; id < keywords.size(); ++id) {
    check(PyDict_SetItemString(keyword_ids, keywords[id].text, own(PyLong_FromSize_t(id)).get()));
  }
}

}  // namespace rush::python
