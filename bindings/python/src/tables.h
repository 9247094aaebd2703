// The registry as data. The generator fills these tables, and dispatch.cpp reads them.
#pragma once

#include <cstdint>
#include <span>

#include "rushlight.h"

namespace rush::python {

constexpr int kMaxValues = 32;  // Of one call: its arguments and `out` tensors, or its results.

// An argument or a result, as the C ABI has it.
union Value {
  rush_tensor* tensor;
  rush_tensors tensors;
  rush_tensor_list tensor_list;
  rush_scalar scalar;
  rush_optional_int integer;
  rush_optional_float real;
  rush_optional_bool flag;
  rush_ints ints;
  const char* text;
  int8_t code;
  rush_device device;
  rush_generator* generator;
};

enum class Kind : uint8_t {
  kTensor,
  kTensorOrNumber,
  kTensors,
  kTensorsOrNones,
  kScalar,
  kInt,
  kInts,
  kFloat,
  kBool,
  kStr,
  kDtype,
  kLayout,
  kDevice,
  kMemoryFormat,
  kGenerator,
};

enum class Presence : uint8_t {
  kRequired,
  kRequiredOrNone,
  kDefault,
  kDefaultOrNone,
};

// A keyword is its index in `keywords`.
using KeywordId = uint16_t;
constexpr KeywordId kNoKeyword = 0, kOutKeyword = 1, kRequiresGradKeyword = 2;
struct Keyword {
  const char* text;
  KeywordId stands_for;  // For NumPy's spellings.
};

struct Parameter {
  KeywordId name;
  KeywordId other_name;
  Kind kind;
  Presence presence;
  uint8_t repeat;  // How many ints one int stands for.
  Value fallback;
};

enum class Returns : uint8_t {
  kTensor,
  kTensorList,
  kTuple,
  kScalar,
  kInt,
  kFloat,
  kBool,
  kDtype,
  kNone,
  kSelf,
};

using Call = rush_error* (*)(const rush_context* context, const Value* in, Value* out);

struct Overload {
  const char* signature;
  std::span<const Parameter> parameters;
  uint8_t positional_count;
  Returns returns;
  uint8_t result_count;
  bool gathers = false;              // Its last positional parameter takes loose items too.
  bool is_factory = false;           // It takes `requires_grad`.
  bool is_view = false;              // Its cost does not grow with its tensors.
  const char* tuple_name = nullptr;  // In rushlight.return_types.
  Call call;
  Call call_out = nullptr;  // Its `out` tensors follow the parameters in `in`.
};

using Overloads = std::span<const Overload* const>;

enum class Place : uint8_t { kModule, kMethod, kProperty };

struct Function {
  Place place;
  const char* module;  // Below rushlight._C.
  const char* name;
  const char* doc;
  Overloads overloads;
};

// In the order of OPERATORS in codegen/emit/python_model.py. The comparisons are in CPython's.
enum Operator : uint8_t {
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  kGreater,
  kGreaterEqual,
  kAdd,
  kSubtract,
  kMultiply,
  kTrueDivide,
  kFloorDivide,
  kRemainder,
  kPower,
  kMatrixMultiply,
  kAnd,
  kOr,
  kXor,
  kLeftShift,
  kRightShift,
  kNegative,
  kPositive,
  kInvert,
  kOperatorCount,
};
struct OperatorForms {
  const char* name;  // Of its special method.
  Overloads functional;
  const char* in_place_name;
  Overloads in_place;
};

extern const std::span<const Keyword> keywords;
extern const std::span<const char* const> modules;
extern const std::span<const Function> functions;
extern const OperatorForms operators[kOperatorCount];

}  // namespace rush::python
