#include "abi/boundary.h"
#include "core/format.h"

using namespace rush;

rush_error* rush_tensor_format(rush_tensor* tensor, char** text) {
  return abi::guarded("format", [&] {
    char*& slot = abi::given(text, "text");
    slot = abi::give(format_tensor(abi::tensor(tensor, "tensor")));
  });
}

rush_print_options rush_get_print_options(void) { return print_options(); }

rush_error* rush_set_print_options(rush_print_options options) {
  return abi::guarded("set_printoptions", [&] { set_print_options(options); });
}
