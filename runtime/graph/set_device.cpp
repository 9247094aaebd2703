#include "graph/passes.h"

namespace rush::graph {

Value set_device(const Value& program, Device device) {
  const Value record = device_record(device);
  return rewritten(program, [&](const Field& field) {
    const bool is_device = field.name() == "device" || field.name() == "as_device";
    return is_device && field.value()->kind == RUSH_VALUE_DICT && field.find("type")
               ? record
               : field.value();
  });
}

}  // namespace rush::graph
