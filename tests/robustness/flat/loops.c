#include <rushlight.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static rush_tensor *x, *weight;

static void check(rush_error* error) {
  if (error) exit(EXIT_FAILURE);
}

static void small_op(void) {
  rush_tensor* sum;
  check(rush_add_tensor(NULL, x, x, rush_scalar_int(1), &sum));
  rush_tensor_release(sum);
}

static void training_step(void) {
  const rush_tensors none = {NULL, 0};
  rush_tensor *product, *loss, *grad;
  check(rush_matmul(NULL, x, weight, &product));
  check(rush_tanh_inplace(NULL, product));
  check(rush_sum(NULL, product, RUSH_DTYPE_NONE, &loss));
  check(rush_backward(NULL, (rush_tensors){&loss, 1}, none, none, (rush_backward_options){0}));
  check(rush_tensor_get_grad(weight, &grad));
  check(rush_sub_tensor_inplace(&(rush_context){.no_grad = true}, weight, grad,
                                rush_scalar_float(0.01)));
  check(rush_tensor_set_grad(weight, NULL));
  rush_tensor_release(grad);
  rush_tensor_release(loss);
  rush_tensor_release(product);
}

int main(int count, char** arguments) {
  if (count != 4) return EXIT_FAILURE;
  const float values[16] = {1, 2};
  const rush_ints sizes = {(int64_t[]){4, 4}, 2};
  check(rush_tensor_from_data(values, sizeof values, RUSH_FLOAT32, sizes, &x));
  check(rush_tensor_from_data(values, sizeof values, RUSH_FLOAT32, sizes, &weight));
  check(rush_tensor_set_requires_grad(weight, true));
  void (*step)(void) = strcmp(arguments[1], "ops") == 0 ? small_op : training_step;
  for (int round = atoi(arguments[3]); round > 0; --round) {
    for (int left = atoi(arguments[2]); left > 0; --left) step();
    long pages;
    FILE* statm = fopen("/proc/self/statm", "r");
    if (fscanf(statm, "%*d %ld", &pages) == 1) printf("%ld\n", pages);
    fclose(statm);
  }
  return EXIT_SUCCESS;
}
