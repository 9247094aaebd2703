// NumPy's pickled dtypes, scalars and arrays, as objects (see objects.h). NumPy is not needed.
#pragma once

#include "io/objects.h"

namespace rush::io {

// What `_reconstruct` returns is a kGlobal of this name, until its state makes it an array.
inline constexpr std::string_view kNumpyArrayClass = "numpy.ndarray";

inline constexpr std::string_view kNumpyStringDTypeFactory =
    "numpy._core._internal._convert_to_stringdtype_kwargs";

Value rebuild_numpy_dtype(const Call& call);
Value rebuild_numpy_string_dtype(const Call& call);
bool set_numpy_dtype_state(rush_value& dtype, const Value& state);
Value rebuild_numpy_scalar(const Call& call);
// From the arguments of `ndarray.__setstate__`.
Value rebuild_numpy_array(const Call& call);
// From those of `_frombuffer`, which protocol 5 uses.
Value rebuild_numpy_array_from_buffer(const Call& call);

// Whether the dtype's elements are pickled one by one. The array is then a flat list of them.
bool has_object_elements(const rush_value& dtype);
// The bytes of any other array, as NumPy pickles them. They come from its tensor, or else from the
// row-major bytes in its "data" attribute or in the value itself.
std::string get_array_bytes(const rush_value& array);

}  // namespace rush::io
