#include "io/numpy.h"

#include <algorithm>
#include <charconv>

#include "core/copy.h"
#include "core/geometry.h"
#include "io/call.h"
#include "io/output.h"

namespace rush::io {
namespace {

// The parts of an array-interface type string, such as "<f4".
struct ElementType {
  bool is_big_endian;
  char kind;
  int64_t size;  // In bytes.
};

ElementType parse_element_type(const rush_value& dtype) {
  const std::string& text = dtype.bytes;
  if (!has_form(dtype, ObjectForm::numpy_dtype) || text.size() < 2) {
    reject("corrupt pickle: a NumPy array or scalar has no dtype");
  }
  uint32_t count = 0;
  std::from_chars(text.data() + 2, text.data() + text.size(), count);
  return {text[0] == '>', text[1], int64_t{count} * (text[1] == 'U' ? 4 : 1)};
}

// Unsigned integers widen, and dates and durations become their counts of units.
std::optional<DType> find_tensor_dtype(const ElementType& type) {
  constexpr std::tuple<char, int64_t, DType> kTypes[] = {
      {'b', 1, DType::bool_},     {'i', 1, DType::int8},        {'i', 2, DType::int16},
      {'i', 4, DType::int32},     {'i', 8, DType::int64},       {'u', 1, DType::uint8},
      {'u', 2, DType::int32},     {'u', 4, DType::int64},       {'u', 8, DType::int64},
      {'f', 2, DType::float16},   {'f', 4, DType::float32},     {'f', 8, DType::float64},
      {'c', 8, DType::complex64}, {'c', 16, DType::complex128}, {'M', 8, DType::int64},
      {'m', 8, DType::int64}};
  for (const auto& [kind, size, dtype] : kTypes) {
    if (kind == type.kind && size == type.size) return dtype;
  }
  return std::nullopt;
}

// Converts between the type's byte order and little-endian.
void swap_if_big_endian(std::string& bytes, const ElementType& type) {
  const int64_t width = type.kind == 'U' ? 4 : type.kind == 'c' ? type.size / 2 : type.size;
  if (!type.is_big_endian || type.kind == 'S') return;
  for (auto word = bytes.begin(); word != bytes.end(); word += width) {
    std::reverse(word, word + width);
  }
}

// Permutes the dimensions of row-major `bytes`, and `shape` with them.
std::string permute_elements(std::string_view bytes, Ints& shape, const Ints& dims) {
  const Ints source_shape = shape, source_strides = row_major_strides(shape);
  const int64_t rank = shape.size(), count = checked_numel(shape);
  for (int64_t d = 0; d < rank; ++d) shape[d] = source_shape[dims[d]];
  if (bytes.empty()) return {};
  const size_t size = bytes.size() / count;
  std::string result;
  result.reserve(bytes.size());
  std::vector<int64_t> index(rank);
  for (int64_t i = 0, offset = 0; i < count; ++i) {
    result += bytes.substr(offset * size, size);
    for (int64_t d = rank - 1; d >= 0; --d) {
      offset += source_strides[dims[d]];
      if (++index[d] < shape[d]) break;
      offset -= std::exchange(index[d], 0) * source_strides[dims[d]];
    }
  }
  return result;
}

Ints get_reversed_dims(int64_t rank) {
  Ints dims;
  while (rank > 0) dims.push_back(--rank);
  return dims;
}

std::string convert_to_row_major(std::string_view column_major, Ints shape) {
  std::reverse(shape.begin(), shape.end());
  return permute_elements(column_major, shape, get_reversed_dims(shape.size()));
}

Value make_bytes(std::string bytes) {
  Value value = new_value(RUSH_VALUE_BYTES);
  value->bytes = std::move(bytes);
  return value;
}

Value make_shape_tuple(const Ints& shape) {
  Value tuple = to_value(shape);
  tuple->kind = RUSH_VALUE_TUPLE;
  return tuple;
}

// The functions below take little-endian bytes.

bool exceeds_int64(std::string_view bytes, const ElementType& type) {
  for (size_t i = 7; type.kind == 'u' && type.size == 8 && i < bytes.size(); i += 8) {
    if (bytes[i] & 0x80) return true;
  }
  return false;
}

Tensor decode_tensor(std::string_view bytes, const ElementType& type, const Ints& shape) {
  const Tensor tensor = empty(shape, *find_tensor_dtype(type));
  const int64_t width = item_size(tensor->dtype);
  char* const data = tensor->data();
  if (type.kind == 'b') {
    std::ranges::transform(bytes, data, [](char byte) { return byte != 0; });
  } else if (width == type.size) {
    std::ranges::copy(bytes, data);
  } else {
    std::fill_n(data, tensor->numel * width, 0);
    for (int64_t i = 0; i < tensor->numel; ++i)
      bytes.copy(data + i * width, type.size, i * type.size);
  }
  return tensor;
}

Value decode_number(std::string_view bytes, const ElementType& type) {
  const Tensor tensor = decode_tensor(bytes, type, {});
  if (type.kind == 'b') return to_value(bytes[0] != 0);
  if (!is_inexact(tensor->dtype)) return to_value(*packed(tensor, DType::int64)->data<int64_t>());
  const Tensor widened = packed(tensor, DType::complex128);
  const double* parts = widened->data<double>();
  return type.kind == 'c' ? to_value(Scalar(parts[0], parts[1])) : to_value(parts[0]);
}

// Fixed-width strings are padded with zeros. 'U' is UTF-32.
Value decode_string(std::string_view bytes, const ElementType& type) {
  std::string text(type.kind == 'S' ? bytes : "");
  for (size_t i = 0; type.kind == 'U' && i < bytes.size(); i += 4) {
    const auto code = read_number<uint32_t>(bytes.data() + i);
    if (code > 0x10ffff) reject("corrupt pickle: a NumPy string has the code point ", code);
    const int tail_count = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text +=
        static_cast<char>(tail_count == 0 ? code : 0xff80 >> tail_count | code >> 6 * tail_count);
    for (int n = tail_count - 1; n >= 0; --n)
      text += static_cast<char>(0x80 | (code >> 6 * n & 0x3f));
  }
  text.resize(text.find_last_not_of('\0') + 1);
  return type.kind == 'S' ? make_bytes(std::move(text)) : to_value(std::string_view(text));
}

Value decode_uint64(std::string_view bytes, const ElementType& type) {
  if (!exceeds_int64(bytes, type)) return to_value(read_number<int64_t>(bytes.data()));
  Value big = make_bytes(std::string(bytes) + '\0');
  big->value_class = RUSH_CLASS_BIG_INT;
  return big;
}

bool is_string(const ElementType& type) { return type.kind == 'U' || type.kind == 'S'; }

// Python 2 pickles bytes as a string.
const std::string& get_bytes_argument(const Call& call, size_t index) {
  const rush_value& value = *call.any(index);
  call.expect(value.kind == RUSH_VALUE_BYTES || value.kind == RUSH_VALUE_STRING);
  return value.bytes;
}

int64_t count_elements(const Ints& shape) {
  try {
    return checked_numel(shape);
  } catch (const Error& error) {
    reject("corrupt pickle: a NumPy array has the shape ", shape, ": ", error.what());
  }
}

void check_byte_count(std::string_view bytes, const ElementType& type, const Ints& shape) {
  int64_t expected_size;
  if (__builtin_mul_overflow(count_elements(shape), type.size, &expected_size) ||
      expected_size != std::ssize(bytes) || type.kind == 'O' || type.kind == 'T') {
    reject("corrupt pickle: ", bytes.size(), " bytes do not match a NumPy array of shape ", shape,
           " and item size ", type.size);
  }
}

Value make_array(Value view, const Value& dtype, const Ints& shape, bool is_fortran,
                 Value data = {}) {
  return make_object(std::move(view), kNumpyArrayClass,
                     {{"dtype", dtype},
                      {"shape", make_shape_tuple(shape)},
                      {"fortran_order", to_value(is_fortran)},
                      {"data", std::move(data)}});
}

Value decode_array(std::string row_major, const Value& dtype, const Ints& shape, bool is_fortran) {
  const ElementType type = parse_element_type(*dtype);
  if (!find_tensor_dtype(type) && (!is_string(type) || type.size == 0)) {
    return make_array(make_bytes(std::move(row_major)), dtype, shape, is_fortran);
  }
  swap_if_big_endian(row_major, type);
  if (!is_string(type) && !exceeds_int64(row_major, type)) {
    return make_array(to_value(decode_tensor(row_major, type, shape)), dtype, shape, is_fortran);
  }
  const Value list = new_value(RUSH_VALUE_LIST);
  for (size_t offset = 0; offset < row_major.size(); offset += type.size) {
    const std::string_view element = std::string_view(row_major).substr(offset, type.size);
    list->items.push_back((is_string(type) ? decode_string : decode_uint64)(element, type));
  }
  swap_if_big_endian(row_major, type);
  return make_array(list, dtype, shape, is_fortran, make_bytes(std::move(row_major)));
}

std::string encode_tensor(const Tensor& tensor, const ElementType& type) {
  if (find_tensor_dtype(type) != tensor->dtype) {
    fail(RUSH_TYPE_ERROR, "a tensor of ", tensor->dtype, " does not match its NumPy dtype");
  }
  const Tensor contiguous = packed_on_host(tensor);
  const std::string_view source = view_of(contiguous);
  const int64_t width = item_size(tensor->dtype);
  std::string bytes;
  for (size_t offset = 0; offset < source.size(); offset += width) {
    if (source.substr(offset + type.size, width - type.size).find_first_not_of('\0') !=
        source.npos) {
      fail(RUSH_OVERFLOW_ERROR, "element ", offset / width, " of a NumPy array does not fit uint",
           8 * type.size);
    }
    bytes += source.substr(offset, type.size);
  }
  swap_if_big_endian(bytes, type);
  return bytes;
}

Value make_dtype(const Call& call, const std::string& type_string) {
  const Value arguments = new_value(RUSH_VALUE_TUPLE);
  arguments->items.assign(call.items().begin(), call.items().end());
  return make_object(to_value(std::string_view(type_string)), "numpy.dtype",
                     {{"arguments", arguments}});
}

// The state of a datetime64 or timedelta64 ends with (metadata, (unit, count, 1, 1)).
std::string get_time_unit_suffix(const rush_value& state) {
  if (state.items.size() < 9 || state.items[8]->items.size() != 2) return "";
  const std::vector<Value>& unit = state.items[8]->items[1]->items;
  if (unit.size() < 2 || unit[0]->bytes.size() > 2 || unit[1]->kind != RUSH_VALUE_INT) return "";
  const int64_t count = unit[1]->scalar.to_int();
  return "[" + (count == 1 ? "" : describe(count)) + unit[0]->bytes + "]";
}

}  // namespace

// (code, align, copy), where the code is a kind and a size, such as "f4".
Value rebuild_numpy_dtype(const Call& call) {
  const std::string& code = call.text(0);
  if (code.size() < 2 || code.size() > 10 || code.find_first_of("biufcmMOSUV") != 0 ||
      code.find_first_not_of("0123456789", 1) != code.npos) {
    reject("the NumPy dtype ", quote(code), " is not supported");
  }
  return make_dtype(call, code[0] == 'O' ? "|O" : "|" + code);
}

Value rebuild_numpy_string_dtype(const Call& call) { return make_dtype(call, "|T"); }

// (version, byte order, subarray, names, fields, item size, alignment, flags), and any metadata.
bool set_numpy_dtype_state(rush_value& dtype, const Value& state) {
  if (state->kind != RUSH_VALUE_TUPLE || state->items.size() < 8) return false;
  const std::string& order = state->items[1]->bytes;
  if (order.size() != 1 || order.find_first_of("<>|=") != 0) return false;
  if (find_item(*dtype.attributes, "state")) return false;
  dtype.bytes[0] = order[0];
  if (dtype.bytes[1] == 'M' || dtype.bytes[1] == 'm') dtype.bytes += get_time_unit_suffix(*state);
  dtype.attributes->items.insert(dtype.attributes->items.end(),
                                 {to_value(std::string_view("state")), state});
  return true;
}

// (dtype, bytes)
Value rebuild_numpy_scalar(const Call& call) {
  const ElementType type = parse_element_type(*call.any(0));
  const Value data = make_bytes(get_bytes_argument(call, 1));
  check_byte_count(data->bytes, type, {});
  std::string bytes = data->bytes;
  const bool is_decoded = is_string(type) || find_tensor_dtype(type);
  if (is_decoded) swap_if_big_endian(bytes, type);
  Value view = !is_decoded       ? make_bytes(bytes)
               : is_string(type) ? decode_string(bytes, type)
               : exceeds_int64(bytes, type)
                   ? to_value(std::string_view(std::to_string(read_number<uint64_t>(bytes.data()))))
                   : decode_number(bytes, type);
  return make_object(std::move(view), "numpy.generic", {{"dtype", call.any(0)}, {"data", data}});
}

// (version, shape, dtype, is_fortran, bytes or a row-major list)
Value rebuild_numpy_array(const Call& call) {
  const Ints shape = call.shape(1);
  const Value& dtype = call.any(2);
  const bool is_fortran = call.flag(3);
  if (has_object_elements(*dtype)) {
    const Value list = new_value(RUSH_VALUE_LIST);
    list->items = call.at(4, RUSH_VALUE_LIST).items;
    call.expect(std::ssize(list->items) == count_elements(shape));
    return make_array(list, dtype, shape, is_fortran);
  }
  if (call.any(4)->kind == RUSH_VALUE_LIST) {
    reject("a structured NumPy array with fields of dtype object is not supported");
  }
  const std::string& bytes = get_bytes_argument(call, 4);
  check_byte_count(bytes, parse_element_type(*dtype), shape);
  return decode_array(is_fortran ? convert_to_row_major(bytes, shape) : bytes, dtype, shape,
                      is_fortran);
}

// (bytes, dtype, shape, order), and for the order "K" the permutation of that shape.
Value rebuild_numpy_array_from_buffer(const Call& call) {
  const std::string &bytes = get_bytes_argument(call, 0), &order = call.text(3);
  const Value& dtype = call.any(1);
  Ints shape = call.shape(2);
  check_byte_count(bytes, parse_element_type(*dtype), shape);
  if (order == "F") return decode_array(convert_to_row_major(bytes, shape), dtype, shape, true);
  if (order == "C") return decode_array(bytes, dtype, shape, false);
  const Ints dims = call.shape(4), all_dims = get_reversed_dims(shape.size());
  call.expect(order == "K" && std::ranges::is_permutation(dims, all_dims));
  std::string row_major = permute_elements(bytes, shape, dims);
  return decode_array(std::move(row_major), dtype, shape, false);
}

bool has_object_elements(const rush_value& dtype) {
  const char kind = parse_element_type(dtype).kind;
  return kind == 'O' || kind == 'T';
}

std::string get_array_bytes(const rush_value& array) {
  const ElementType type = parse_element_type(get_attribute(array, "dtype", RUSH_VALUE_STRING));
  const rush_value* data = find_item(*array.attributes, "data");
  std::string bytes = array.kind == RUSH_VALUE_TENSOR ? encode_tensor(array.tensor, type)
                                                      : (data ? *data : array).bytes;
  Ints shape;
  for (const Value& size : get_attribute(array, "shape", RUSH_VALUE_TUPLE).items) {
    shape.push_back(size->scalar.to_int());
  }
  check_byte_count(bytes, type, shape);
  if (!get_attribute(array, "fortran_order", RUSH_VALUE_BOOL).scalar.is_nonzero()) return bytes;
  return permute_elements(bytes, shape, get_reversed_dims(shape.size()));
}

}  // namespace rush::io
