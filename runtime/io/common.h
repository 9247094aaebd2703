// What the checkpoint formats share.
#pragma once

#include <bit>
#include <cstring>

#include "core/value.h"

namespace rush::io {

static_assert(std::endian::native == std::endian::little, "the formats are read as they lie");

// Refuses a file.
template <class... Parts>
[[noreturn, gnu::cold]] void reject(const Parts&... parts) {
  fail(RUSH_CHECKPOINT_ERROR, parts...);
}

// Text from a file, in quotes, made short and printable for a message.
std::string quote(std::string_view text);

template <class Number>
Number read_number(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

template <class Number>
void append_number(std::string& bytes, std::type_identity_t<Number> number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

struct DTypeNames {
  DType dtype;
  std::string_view storage;      // The class in `torch`.
  std::string_view safetensors;  // Empty if the format lacks the dtype.
};
inline constexpr DTypeNames kDTypeNames[] = {
    {DType::bool_, "BoolStorage", "BOOL"},
    {DType::uint8, "ByteStorage", "U8"},
    {DType::int8, "CharStorage", "I8"},
    {DType::int16, "ShortStorage", "I16"},
    {DType::int32, "IntStorage", "I32"},
    {DType::int64, "LongStorage", "I64"},
    {DType::float16, "HalfStorage", "F16"},
    {DType::bfloat16, "BFloat16Storage", "BF16"},
    {DType::float32, "FloatStorage", "F32"},
    {DType::float64, "DoubleStorage", "F64"},
    {DType::complex64, "ComplexFloatStorage", "C64"},
    {DType::complex128, "ComplexDoubleStorage", ""},
};
const DTypeNames& names_of(DType dtype);

// The whole of a storage, as a uint8 tensor.
Tensor bytes_of(const Ref<Storage>& storage);

// Null if the dict has no such string key.
const rush_value* find_item(const rush_value& dict, std::string_view key);

// Throws an error of this kind if the value nests too deeply, is too large when written out in
// full, or holds something that a checkpoint cannot.
void check_contents(const rush_value& value, rush_error_kind kind);

}  // namespace rush::io
