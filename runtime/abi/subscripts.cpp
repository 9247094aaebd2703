#include "abi/boundary.h"
#include "core/subscript.h"

using namespace rush;

namespace {

Subscripts checked(const rush_subscript* subscripts, int64_t count) {
  if (count < 0) fail(RUSH_VALUE_ERROR, "the count of subscripts is negative");
  if (count > 0) abi::given(subscripts, "subscripts");
  return {subscripts, static_cast<size_t>(count)};
}

}  // namespace

rush_error* rush_tensor_get_item(const rush_context* context, rush_tensor* tensor,
                                 const rush_subscript* subscripts, int64_t count,
                                 rush_tensor** result) {
  return abi::guarded("getitem", [&] {
    rush_tensor*& slot = abi::given(result, "result");
    slot = abi::give(
        get_item(Context(context), abi::tensor(tensor, "tensor"), checked(subscripts, count)));
  });
}

rush_error* rush_tensor_set_item(const rush_context* context, rush_tensor* tensor,
                                 const rush_subscript* subscripts, int64_t count,
                                 rush_tensor* value) {
  return abi::guarded("setitem", [&] {
    set_item(Context(context), abi::tensor(tensor, "tensor"), checked(subscripts, count),
             abi::tensor(value, "value"));
  });
}
