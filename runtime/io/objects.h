// Instances of a fixed list of standard-library and NumPy classes, held as data.
//
// Such a value has the class RUSH_CLASS_OBJECT. Its kind and contents are the data that every
// language sees. Its attributes hold the rest of what Python needs: "class", a qualified name, and
// those that its ObjectForm lists. docs/formats.md describes them for users.
#pragma once

#include "io/common.h"

namespace rush::io {

class Call;

enum class ObjectForm {
  reference,     // A string: the name of a class, such as a defaultdict's factory.
  arguments,     // With "arguments", the tuple that the class is called with.
  container,     // The same, and a list or dict of the items that are then added.
  attributes,    // A dict: the instance's __dict__.
  numpy_dtype,   // A string such as "<f4", with NumPy's pickled "arguments" and "state".
  numpy_scalar,  // With "dtype", and the element's bytes as "data".
  numpy_array,   // With "dtype", "shape" and "fortran_order". See get_array_bytes in numpy.h.
};

struct ObjectClass {
  std::string_view name;
  ObjectForm form;
  Value (*rebuild)(const Call&);  // Null if a pickle never calls it.
};

// These return null for a class that is not supported, or a value that is not an object.
const ObjectClass* find_object_class(std::string_view name);
const ObjectClass* find_object_class(const rush_value& value);
bool has_form(const rush_value& value, ObjectForm form);

// Null if the class `name` cannot be held as a value.
Value make_class_reference(std::string_view name);

// Marks `data`, which nothing else holds, as an object. Each name must be one that is listed above.
Value make_object(Value data, std::string_view class_name,
                  std::initializer_list<std::pair<std::string_view, Value>> attributes = {});
// Throws unless the object has the attribute, of that kind.
const rush_value& get_attribute(const rush_value& object, std::string_view name,
                                rush_value_kind kind);

// Does what `__setstate__` would. False if `target` does not take this state.
bool set_object_state(rush_value& target, const Value& state);

}  // namespace rush::io
