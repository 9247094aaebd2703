// Python's objects as the runtime's tagged values, and back. What is shared stays shared.
#pragma once

#include "support.h"

namespace rush::python {

using Tagged = std::unique_ptr<rush_value, Releaser<rush_value_release>>;

// Raises for a class that a checkpoint cannot hold.
// Only a checkpoint has a use for the attributes that a program has set on its tensors, and for
// objects such as NumPy arrays and paths, which are described by attributes.
Tagged to_tagged(PyObject* object, bool keeps_attributes = false);
Ref from_tagged(rush_value* value);

}  // namespace rush::python
