/* Trains a two-layer network to tell whether a point's coordinates have the same sign.
 * docs/c.md says how to build it. */
#include <rushlight.h>
#include <stdio.h>
#include <stdlib.h>

enum { POINTS = 512, HIDDEN = 32, STEPS = 300 };
enum { W1, B1, W2, B2, PARAMETER_COUNT };

static const rush_context quiet = {.no_grad = true};

static void check(rush_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", rush_error_message(error));
  rush_error_release(error);
  exit(EXIT_FAILURE);
}

static rush_tensor* normal(int64_t rows, int64_t columns, bool requires_grad) {
  const int64_t sizes[] = {rows, columns};
  rush_tensor* tensor;
  check(rush_randn(NULL, (rush_ints){sizes, 2}, RUSH_FLOAT32, RUSH_STRIDED,
                   (rush_device){RUSH_CPU, -1}, (rush_optional_bool){0}, &tensor));
  check(rush_tensor_set_requires_grad(tensor, requires_grad));
  return tensor;
}

static rush_tensor* labels_of(rush_tensor* points) {
  rush_tensor *product, *positive, *labels;
  check(rush_prod_dim_int(NULL, points, 1, false, RUSH_DTYPE_NONE, &product));
  check(rush_gt_scalar(NULL, product, rush_scalar_int(0), &positive));
  check(rush_to_dtype(NULL, positive, RUSH_INT64, false, false, RUSH_MEMORY_FORMAT_NONE, &labels));
  rush_tensor_release(positive);
  rush_tensor_release(product);
  return labels;
}

static rush_tensor* loss_of(rush_tensor* const* parameters, rush_tensor* points,
                            rush_tensor* labels) {
  enum { MEAN = 1, NO_IGNORED_LABEL = -100 };
  rush_tensor *hidden, *scores, *loss;
  check(rush_linear(NULL, points, parameters[W1], parameters[B1], &hidden));
  check(rush_tanh_inplace(NULL, hidden));
  check(rush_linear(NULL, hidden, parameters[W2], parameters[B2], &scores));
  check(rush_cross_entropy_loss(NULL, scores, labels, NULL, MEAN, NO_IGNORED_LABEL, 0, &loss));
  /* The graph keeps what the backward pass needs. */
  rush_tensor_release(scores);
  rush_tensor_release(hidden);
  return loss;
}

static void descend(rush_tensor* parameter, double rate) {
  rush_tensor* grad;
  check(rush_tensor_get_grad(parameter, &grad));
  check(rush_sub_tensor_inplace(&quiet, parameter, grad, rush_scalar_float(rate)));
  check(rush_tensor_set_grad(parameter, NULL));
  rush_tensor_release(grad);
}

int main(void) {
  rush_generator_manual_seed(NULL, 0);
  rush_tensor* points = normal(POINTS, 2, false);
  rush_tensor* labels = labels_of(points);
  rush_tensor* parameters[PARAMETER_COUNT];
  parameters[W1] = normal(HIDDEN, 2, true);
  parameters[B1] = normal(1, HIDDEN, true);
  parameters[W2] = normal(2, HIDDEN, true);
  parameters[B2] = normal(1, 2, true);

  for (int step = 0; step <= STEPS; ++step) {
    const rush_tensors none = {NULL, 0};
    rush_tensor* loss = loss_of(parameters, points, labels);
    check(rush_backward(NULL, (rush_tensors){&loss, 1}, none, none, (rush_backward_options){0}));
    for (int i = 0; i < PARAMETER_COUNT; ++i) descend(parameters[i], 0.2);
    if (step % 100 == 0) {
      float value;
      check(rush_tensor_copy_to(loss, RUSH_FLOAT32, &value, sizeof value));
      printf("step %d: loss %.5f\n", step, value);
    }
    rush_tensor_release(loss);
  }

  for (int i = 0; i < PARAMETER_COUNT; ++i) rush_tensor_release(parameters[i]);
  rush_tensor_release(labels);
  rush_tensor_release(points);
  return EXIT_SUCCESS;
}
