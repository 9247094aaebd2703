#include "io/objects.h"

#include <algorithm>
#include <unordered_map>

#include "io/call.h"
#include "io/numpy.h"

namespace rush::io {
namespace {

Value make_sequence(rush_value_kind kind, std::span<const Value> items) {
  Value sequence = new_value(kind);
  sequence->items.assign(items.begin(), items.end());
  return sequence;
}

Value attach_arguments(const Call& call, Value data) {
  return make_object(std::move(data), call.name(),
                     {{"arguments", make_sequence(RUSH_VALUE_TUPLE, call.items())}});
}

Value rebuild_tuple(const Call& call) {
  return attach_arguments(call, make_sequence(RUSH_VALUE_TUPLE, call.items()));
}

Value rebuild_text(const Call& call) {
  return attach_arguments(call, to_value(std::string_view(call.text(0))));
}

// Python 3.13 and later pickle the unparsed segments, of which an absolute one replaces the rest.
template <bool kIsWindows>
Value rebuild_path(const Call& call) {
  constexpr char kSeparator = kIsWindows ? '\\' : '/';
  constexpr size_t kMaxTotalBytes = 1 << 20;
  const auto has_drive = [](std::string_view text) {
    return kIsWindows && text.size() >= 2 && text[1] == ':';
  };
  std::string path;
  size_t total_bytes = 0;
  for (size_t i = 0; i < call.size(); ++i) {
    std::string segment = call.text(i);
    call.expect((total_bytes += segment.size()) <= kMaxTotalBytes);
    std::ranges::replace(segment, '/', kSeparator);
    if (has_drive(segment) || segment.starts_with(std::string(2, kSeparator))) {
      path.clear();
    } else if (segment.starts_with(kSeparator)) {
      path.resize(has_drive(path) ? 2 : 0);
    } else if (!segment.empty() && !path.empty() && !path.ends_with(kSeparator) &&
               !(has_drive(path) && path.size() == 2)) {
      path += kSeparator;
    }
    path += segment;
  }
  return attach_arguments(call, to_value(std::string_view(path.empty() ? "." : path.c_str())));
}

// The fields are packed as big-endian numbers of these widths, and a timezone may follow.
template <int... kWidths>
Value rebuild_date_or_time(const Call& call) {
  std::string_view packed = call.any(0)->bytes;
  call.expect(packed.size() == (kWidths + ...) && call.size() <= 2);
  const Value fields = new_value(RUSH_VALUE_TUPLE);
  for (const int width : {kWidths...}) {
    int64_t field = 0;
    for (const uint8_t byte : packed.substr(0, width)) field = field << 8 | byte;
    packed.remove_prefix(width);
    // The top bit of a month or an hour is the `fold` flag.
    fields->items.push_back(to_value(width == 1 ? field & 0x7f : field));
  }
  if (call.size() > 1) fields->items.push_back(call.any(1));
  return attach_arguments(call, fields);
}

Value rebuild_frozen_dict(const Call& call) {
  call.expect(call.size() <= 1);
  const Value dict = new_value(RUSH_VALUE_DICT);
  if (call.size() > 0) dict->items = call.at(0, RUSH_VALUE_DICT).items;
  return attach_arguments(call, dict);
}

Value rebuild_default_dict(const Call& call) {
  call.expect(call.size() <= 1);
  return attach_arguments(call, new_value(RUSH_VALUE_DICT));
}

// (items, maxlen). Python 3 leaves `items` empty, and appends them afterwards.
Value rebuild_deque(const Call& call) {
  const Value arguments = new_value(RUSH_VALUE_TUPLE);
  if (call.size() > 1) arguments->items = {new_value(RUSH_VALUE_TUPLE), call.any(1)};
  return make_object(make_sequence(RUSH_VALUE_LIST, call.sequence(0)), call.name(),
                     {{"arguments", arguments}});
}

Value rebuild_empty_instance(const Call& call) {
  call.expect(call.size() == 0);
  return make_object(new_value(RUSH_VALUE_DICT), call.name());
}

constexpr ObjectClass kObjectClasses[] = {
    {"builtins.type", ObjectForm::reference, nullptr},
    {"numpy.dtype", ObjectForm::numpy_dtype, rebuild_numpy_dtype},
    {"numpy.generic", ObjectForm::numpy_scalar, nullptr},
    {"numpy.ndarray", ObjectForm::numpy_array, nullptr},
    {"argparse.Namespace", ObjectForm::attributes, rebuild_empty_instance},
    {"types.SimpleNamespace", ObjectForm::attributes, rebuild_empty_instance},
    {"uuid.UUID", ObjectForm::attributes, rebuild_empty_instance},
    {"collections.defaultdict", ObjectForm::container, rebuild_default_dict},
    {"collections.deque", ObjectForm::container, rebuild_deque},
    {"pathlib.Path", ObjectForm::arguments, rebuild_path<false>},
    {"pathlib.PosixPath", ObjectForm::arguments, rebuild_path<false>},
    {"pathlib.PurePosixPath", ObjectForm::arguments, rebuild_path<false>},
    {"pathlib.WindowsPath", ObjectForm::arguments, rebuild_path<true>},
    {"pathlib.PureWindowsPath", ObjectForm::arguments, rebuild_path<true>},
    {"builtins.range", ObjectForm::arguments, rebuild_tuple},
    {"builtins.slice", ObjectForm::arguments, rebuild_tuple},
    {"builtins.frozendict", ObjectForm::arguments, rebuild_frozen_dict},
    {"datetime.date", ObjectForm::arguments, rebuild_date_or_time<2, 1, 1>},
    {"datetime.time", ObjectForm::arguments, rebuild_date_or_time<1, 1, 1, 3>},
    {"datetime.datetime", ObjectForm::arguments, rebuild_date_or_time<2, 1, 1, 1, 1, 1, 3>},
    {"datetime.timedelta", ObjectForm::arguments, rebuild_tuple},
    {"datetime.timezone", ObjectForm::arguments, rebuild_tuple},
    {"decimal.Decimal", ObjectForm::arguments, rebuild_text},
    {"fractions.Fraction", ObjectForm::arguments, rebuild_tuple},
};

constexpr std::string_view kReferenceNames[] = {"builtins.bool",
                                                "builtins.int",
                                                "builtins.float",
                                                "builtins.complex",
                                                "builtins.str",
                                                "builtins.bytes",
                                                "builtins.list",
                                                "builtins.tuple",
                                                "builtins.dict",
                                                "builtins.set",
                                                "builtins.frozenset",
                                                "builtins.Ellipsis",
                                                "collections.OrderedDict",
                                                "collections.Counter",
                                                "collections.defaultdict",
                                                "collections.deque",
                                                "numpy.bool",
                                                "numpy.bool_",
                                                "numpy.int8",
                                                "numpy.int16",
                                                "numpy.int32",
                                                "numpy.int64",
                                                "numpy.uint8",
                                                "numpy.uint16",
                                                "numpy.uint32",
                                                "numpy.uint64",
                                                "numpy.float16",
                                                "numpy.float32",
                                                "numpy.float64",
                                                "numpy.complex64",
                                                "numpy.complex128"};

// A file can hold millions of objects, so they share the names of their classes and attributes.
const Value& get_interned_name(std::string_view name) {
  static const auto* const names = [] {
    std::unordered_map<std::string_view, Value> table;
    for (const ObjectClass& known : kObjectClasses) table[known.name] = to_value(known.name);
    for (const std::string_view key :
         {"class", "arguments", "state", "dtype", "data", "shape", "fortran_order"}) {
      table[key] = to_value(key);
    }
    return new auto(std::move(table));
  }();
  return names->at(name);
}

}  // namespace

const ObjectClass* find_object_class(std::string_view name) {
  const ObjectClass* found = std::ranges::find(kObjectClasses, name, &ObjectClass::name);
  return found == std::end(kObjectClasses) ? nullptr : found;
}

const ObjectClass* find_object_class(const rush_value& value) {
  if (value.value_class != RUSH_CLASS_OBJECT || !value.attributes) return nullptr;
  const rush_value* name = find_item(*value.attributes, "class");
  return name ? find_object_class(name->bytes) : nullptr;
}

bool has_form(const rush_value& value, ObjectForm form) {
  const ObjectClass* object_class = find_object_class(value);
  return object_class && object_class->form == form;
}

Value make_class_reference(std::string_view name) {
  if (std::ranges::find(kReferenceNames, name) == std::end(kReferenceNames)) return {};
  return make_object(to_value(name), "builtins.type");
}

Value make_object(Value data, std::string_view class_name,
                  std::initializer_list<std::pair<std::string_view, Value>> attributes) {
  data->value_class = RUSH_CLASS_OBJECT;
  data->attributes = new_value(RUSH_VALUE_DICT);
  std::vector<Value>& items = data->attributes->items;
  items.reserve(2 + 2 * attributes.size());
  items.insert(items.end(), {get_interned_name("class"), get_interned_name(class_name)});
  for (const auto& [name, value] : attributes) {
    if (value) items.insert(items.end(), {get_interned_name(name), value});
  }
  return data;
}

const rush_value& get_attribute(const rush_value& object, std::string_view name,
                                rush_value_kind kind) {
  const rush_value* value = object.attributes ? find_item(*object.attributes, name) : nullptr;
  if (!value || value->kind != kind) {
    fail(RUSH_VALUE_ERROR, "the object needs the attribute '", name, "' of type ",
         value_kind_name(kind));
  }
  return *value;
}

bool set_object_state(rush_value& target, const Value& state) {
  if (has_form(target, ObjectForm::numpy_dtype)) return set_numpy_dtype_state(target, state);
  if (!has_form(target, ObjectForm::attributes) || state->kind != RUSH_VALUE_DICT) return false;
  target.items = state->items;
  return true;
}

}  // namespace rush::io
