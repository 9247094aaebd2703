// Changes what an export fixed in its graph. Each pass takes a program and returns a new one.
#pragma once

#include "graph/document.h"

namespace rush::graph {

// The mode of the module that was exported.
bool detect_training(const Value& program);
// Switches a program to the other mode. Throws if the export lost what that mode needs.
Value switch_training(const Value& program);
// Records for switch_training how a trace differs from that of the other mode, which may be null.
Value compare_modes(const Value& program, const Value& other);

// Whether convert_dtype leaves the program's constants, and its casts to `from`, as they are.
inline bool is_narrowing(DType from, DType to) { return item_size(to) < item_size(from); }
// For parameters, buffers and inputs that have been converted.
Value convert_dtype(const Value& program, DType from, DType to);

Value set_device(const Value& program, Device device);

}  // namespace rush::graph
