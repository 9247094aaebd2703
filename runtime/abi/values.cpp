#include "abi/boundary.h"
#include "core/value.h"

using namespace rush;

namespace {

void fill(rush_value& value, const rush_value_info& info) {
  if (info.size < 0) fail(RUSH_VALUE_ERROR, "the size ", info.size, " is negative");
  switch (info.kind) {
    case RUSH_VALUE_NONE:
      return;
    case RUSH_VALUE_BOOL:
    case RUSH_VALUE_INT:
    case RUSH_VALUE_FLOAT:
    case RUSH_VALUE_COMPLEX: {
      rush_scalar scalar = info.scalar;
      scalar.kind = RUSH_SCALAR_BOOL + (info.kind - RUSH_VALUE_BOOL);
      value.scalar = abi::scalar(scalar, "scalar");
      return;
    }
    case RUSH_VALUE_TENSOR:
      value.tensor = abi::tensor(info.tensor, "tensor");
      return;
    case RUSH_VALUE_STRING:
    case RUSH_VALUE_BYTES:
      if (info.size > 0) value.bytes.assign(&abi::given(info.bytes, "bytes"), info.size);
      return;
    case RUSH_VALUE_DTYPE:
      value.dtype = abi::dtype(info.dtype, "dtype");
      return;
    case RUSH_VALUE_DEVICE:
      value.device = abi::device(info.device, "device");
      return;
    case RUSH_VALUE_GENERATOR:
      value.generator = Ref<Generator>::share(info.generator);
      return;
    case RUSH_VALUE_DICT:
      if (info.size % 2 != 0) fail(RUSH_VALUE_ERROR, "a dict needs a value for each key");
      [[fallthrough]];
    case RUSH_VALUE_LIST:
    case RUSH_VALUE_TUPLE:
      for (int64_t i = 0; i < info.size; ++i) {
        if (!info.items || !info.items[i]) abi::fail_missing("items");
        value.items.push_back(Value::share(info.items[i]));
      }
      return;
  }
  fail(RUSH_TYPE_ERROR, "unknown kind ", info.kind);
}

}  // namespace

rush_error* rush_value_new(const rush_value_info* info, rush_value** result) {
  return abi::guarded("value_new", [&] {
    rush_value*& slot = abi::given(result, "result");
    Value value = new_value(abi::given(info, "info").kind);
    fill(*value, *info);
    slot = value.leak();
  });
}

rush_error* rush_value_get_info(const rush_value* value, rush_value_info* info) {
  return abi::guarded("value_get_info", [&] {
    const rush_value& known = abi::given(value, "value");
    abi::given(info, "info") = {
        .kind = known.kind,
        .scalar = abi::give(known.scalar),
        .tensor = known.tensor.get(),
        .generator = known.generator.get(),
        .dtype = abi::give(known.dtype),
        .device = abi::give(known.device),
        .bytes = known.bytes.c_str(),
        .items = reinterpret_cast<rush_value* const*>(known.items.data()),
        .size = static_cast<int64_t>(known.bytes.size() + known.items.size()),
    };
  });
}

void rush_value_retain(rush_value* value) {
  if (value) retain(value);
}

void rush_value_release(rush_value* value) {
  if (value) release(value);
}
