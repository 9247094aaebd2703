#include "abi/boundary.h"
#include "dispatch/table.h"

using namespace rush;

namespace {

// These trust their arguments. The ops that stand in for ATen's in a .pt2 file do not.
bool is_helper(const rush_op& op) {
  const std::string_view name = op.name;
  return op.overload->is_internal && !name.starts_with("_exported.") &&
         !name.starts_with("_first.");
}

}  // namespace

rush_error* rush_op_find(const char* name, const rush_op** op) {
  return abi::guarded("op_find", [&] { abi::given(op, "op") = &find_op(abi::str(name, "name")); });
}

int64_t rush_op_count() { return kOpTable.size(); }

const rush_op* rush_op_at(int64_t index) {
  return index >= 0 && index < rush_op_count() ? &kOpTable[index] : nullptr;
}

const char* rush_op_name(const rush_op* op) { return op ? op->name : ""; }
const char* rush_op_schema(const rush_op* op) { return op ? op->schema : ""; }

rush_error* rush_op_call(const rush_context* context, const rush_op* op,
                         rush_value* const* arguments, int64_t count, rush_value** result) {
  return abi::guarded(op ? op->name : "op_call", [&] {
    rush_value*& slot = abi::given(result, "result");
    if (count < 0 || (count > 0 && !arguments)) abi::fail_missing("arguments");
    const std::span values(reinterpret_cast<const Value*>(arguments), count);
    if (is_helper(abi::given(op, "op"))) {
      fail(RUSH_NOT_IMPLEMENTED_ERROR, "only the library itself can call this op");
    }
    slot = call_op(Context(context), *op, values).leak();
  });
}
