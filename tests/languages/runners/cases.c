/* Runs the shared cases through the C ABI's typed functions. test_shared_cases.py describes the two
 * files, and writes calls.h. Each case leaks a little, which a short run can afford. */
#include <rushlight.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef rush_value* value;
enum { MOST_RESULTS = 16 };

static value results[MOST_RESULTS];
static int64_t result_count;

static void check(rush_error* error) {
  if (!error) return;
  fprintf(stderr, "%s\n", rush_error_message(error));
  exit(EXIT_FAILURE);
}

static inline rush_value_info in(value v) {
  rush_value_info info;
  check(rush_value_get_info(v, &info));
  return info;
}

static value made(rush_value_info info) {
  value v;
  check(rush_value_new(&info, &v));
  return v;
}

/* ---- Arguments. None has a form in each type. ---- */

static inline bool given(value v) { return in(v).kind != RUSH_VALUE_NONE; }
static inline rush_tensor* as_tensor(value v) { return given(v) ? in(v).tensor : NULL; }
static inline rush_scalar as_scalar(value v) { return given(v) ? in(v).scalar : (rush_scalar){0}; }
static inline int64_t as_int(value v) { return as_scalar(v).integer; }
static inline double as_float(value v) { return as_scalar(v).real; }
static inline bool as_bool(value v) { return as_int(v); }
static inline const char* as_str(value v) { return given(v) ? in(v).bytes : NULL; }
static inline rush_dtype as_dtype(value v) { return given(v) ? in(v).dtype : RUSH_DTYPE_NONE; }
static inline rush_layout as_layout(value v) { return given(v) ? as_int(v) : RUSH_LAYOUT_NONE; }

static inline rush_memory_format as_memory_format(value v) {
  return given(v) ? as_int(v) : RUSH_MEMORY_FORMAT_NONE;
}

static inline rush_device as_device(value v) {
  return given(v) ? in(v).device : (rush_device){RUSH_DEVICE_NONE, -1};
}

static inline rush_generator* as_generator(value v) {
  rush_generator* generator = NULL;
  if (given(v)) {
    check(rush_generator_new(&generator));
    rush_generator_manual_seed(generator, as_int(v));
  }
  return generator;
}

#define DEFINE_LIST(type, item_type, as_item)                                    \
  static inline rush_##type as_##type(value v) {                                 \
    if (!given(v)) return (rush_##type){NULL, RUSH_ABSENT};                      \
    item_type* items = calloc(in(v).size + 1, sizeof *items);                    \
    for (int64_t i = 0; i < in(v).size; ++i) items[i] = as_item(in(v).items[i]); \
    return (rush_##type){items, in(v).size};                                     \
  }
DEFINE_LIST(ints, int64_t, as_int)
DEFINE_LIST(tensors, rush_tensor*, as_tensor)

/* ---- Results ---- */

static inline value from_tensor(rush_tensor* tensor) {
  return made((rush_value_info){tensor ? RUSH_VALUE_TENSOR : RUSH_VALUE_NONE, .tensor = tensor});
}

/* A number's kind has the same code as a scalar and as a value. */
static inline value from_scalar(rush_scalar x) {
  return made((rush_value_info){x.kind, .scalar = x});
}
static inline value from_int(int64_t x) { return from_scalar(rush_scalar_int(x)); }
static inline value from_bool(bool x) { return from_scalar(rush_scalar_bool(x)); }
static inline value from_float(double x) { return from_scalar(rush_scalar_float(x)); }

static value list_of(value* items, int64_t size) {
  return made((rush_value_info){RUSH_VALUE_LIST, .items = items, .size = size});
}

static inline value from_tensors(rush_tensor_list list) {
  value* items = calloc(list.size + 1, sizeof *items);
  for (int64_t i = 0; i < list.size; ++i) items[i] = from_tensor(list.data[i]);
  return list_of(items, list.size);
}

#include "calls.h"

static value gradients_of(rush_tensors tracked) {
  const rush_tensors none = {NULL, 0};
  rush_tensor *total, **grads = calloc(tracked.size + 1, sizeof *grads);
  if (tracked.size > 0) {
    check(rush_sum(NULL, as_tensor(results[0]), RUSH_DTYPE_NONE, &total));
    check(rush_backward(NULL, (rush_tensors){&total, 1}, none, none, (rush_backward_options){0}));
  }
  for (int64_t i = 0; i < tracked.size; ++i) {
    check(rush_tensor_get_grad(tracked.data[i], &grads[i]));
  }
  return from_tensors((rush_tensor_list){grads, tracked.size});
}

static value outcome_of(const value* fields) {
  size_t call = 0;
  while (strcmp(calls[call].name, as_str(fields[0])) != 0) ++call;
  result_count = 0;
  rush_generator_manual_seed(NULL, SEED);
  rush_error* error = calls[call].run(in(fields[1]).items);
  if (error) return from_int(rush_error_get_kind(error));
  return list_of((value[]){list_of(results, result_count), gradients_of(as_tensors(fields[3]))}, 2);
}

int main(int count, char** paths) {
  if (count != 3) return EXIT_FAILURE;
  value loaded;
  check(rush_load(paths[1], NULL, &loaded));
  const rush_value_info cases = in(loaded);
  value* outcomes = calloc(cases.size, sizeof *outcomes);
  for (int64_t i = 0; i < cases.size; ++i) outcomes[i] = outcome_of(in(cases.items[i]).items);
  check(rush_save(list_of(outcomes, cases.size), RUSH_FORMAT_TORCH, paths[2]));
  return EXIT_SUCCESS;
}
