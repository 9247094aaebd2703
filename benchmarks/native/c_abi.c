/* Times the C ABI. benchmarks/c_and_go.py describes the requests. */
#define _POSIX_C_SOURCE 200809L
#include <rushlight.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static rush_tensor *a, *b, *leaf;

static void check(rush_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", rush_error_message(error));
  exit(EXIT_FAILURE);
}

static void add(rush_tensor** y) { check(rush_add_tensor(NULL, a, b, rush_scalar_int(1), y)); }
static void squash(rush_tensor** y) { check(rush_tanh(NULL, a, y)); }
static void sum(rush_tensor** y) { check(rush_sum(NULL, a, RUSH_DTYPE_NONE, y)); }
static void transpose(rush_tensor** y) { check(rush_transpose_int(NULL, a, 0, 1, y)); }
static void mm(rush_tensor** y) { check(rush_mm(NULL, a, b, y)); }

static void backward(rush_tensor** y) {
  const rush_tensors none = {NULL, 0};
  rush_tensor* product;
  check(rush_mul_tensor(NULL, leaf, a, &product));
  check(rush_sum(NULL, product, RUSH_DTYPE_NONE, y));
  check(rush_backward(NULL, (rush_tensors){y, 1}, none, none, (rush_backward_options){0}));
  rush_tensor_release(product);
}

static const struct {
  const char* name;
  void (*run)(rush_tensor** result);
} works[] = {{"add", add}, {"tanh", squash},       {"sum", sum}, {"transpose", transpose},
             {"mm", mm},   {"backward", backward}, {NULL, NULL}};

static void refill(rush_tensor** operand, int64_t size) {
  rush_tensor_release(*operand);
  check(rush_rand(NULL, (rush_ints){(int64_t[]){size, size}, 2}, RUSH_FLOAT32, RUSH_LAYOUT_NONE,
                  (rush_device){RUSH_CPU, -1}, (rush_optional_bool){0}, operand));
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

int main(void) {
  char name[32];
  long size, calls, filled = 0;
  while (scanf("%31s %ld %ld", name, &size, &calls) == 3) {
    int work = 0;
    while (works[work].name && strcmp(works[work].name, name) != 0) ++work;
    if (!works[work].name) return EXIT_FAILURE;
    if (size != filled) {
      filled = size;
      refill(&a, size);
      refill(&b, size);
      refill(&leaf, size);
      check(rush_tensor_set_requires_grad(leaf, true));
    }
    const double start = now();
    for (long i = 0; i < calls; ++i) {
      rush_tensor* result;
      works[work].run(&result);
      rush_tensor_release(result);
    }
    printf("%.9f\n", now() - start);
    fflush(stdout);
  }
  return EXIT_SUCCESS;
}
