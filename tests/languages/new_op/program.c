#include <stdio.h>

#include "rushlight.h"

int main(void) {
  double values[] = {-1, 0.5, 2};
  const rush_ints sizes = {(int64_t[]){3}, 1};
  const rush_tensors none = {NULL, 0};
  rush_tensor *x, *ramp, *total, *grad;
  if (rush_tensor_from_data(values, sizeof values, RUSH_FLOAT64, sizes, &x) ||
      rush_tensor_set_requires_grad(x, true) || rush_soft_ramp(NULL, x, 2, &ramp) ||
      rush_sum(NULL, ramp, RUSH_DTYPE_NONE, &total) ||
      rush_backward(NULL, (rush_tensors){&total, 1}, none, none, (rush_backward_options){0}) ||
      rush_tensor_get_grad(x, &grad)) {
    return 1;
  }
  rush_tensor* printed[] = {ramp, grad};
  for (int i = 0; i < 2; ++i) {
    if (rush_tensor_copy_to(printed[i], RUSH_FLOAT64, values, sizeof values)) return 1;
    printf("%.17g %.17g %.17g\n", values[0], values[1], values[2]);
  }
  return 0;
}
