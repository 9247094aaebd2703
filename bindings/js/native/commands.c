/* The commands that are not ops. */
#include <stdlib.h>

#include "frame.h"

static bool new_dense(bridge* b, rush_ints sizes, rush_dtype dtype, rush_tensor** tensor,
                      rush_tensor_info* info) {
  return SUCCEEDS(b, rush_empty_memory_format(NULL, sizes, dtype, RUSH_STRIDED,
                                              (rush_device){RUSH_CPU, -1}, (rush_optional_bool){0},
                                              RUSH_CONTIGUOUS_FORMAT, tensor)) &&
         SUCCEEDS(b, rush_tensor_get_info(*tensor, info));
}

static void from_bytes(bridge* b) {
  rush_dtype stored_as = read_code(b);
  rush_ints sizes = read_ints(b);
  rush_dtype dtype = read_code(b);
  rush_device device = read_device(b);
  rush_tensor *stored = NULL, *result;
  rush_tensor_info info;
  if (new_dense(b, sizes, stored_as, &stored, &info)) {
    read_buffer(b, info.data, info.numel * rush_dtype_size(stored_as));
  }
  if (SUCCEEDS(b, rush_to_prim_device(NULL, stored, device, dtype, false, false, &result))) {
    write_tensor(b, result);
  }
  rush_tensor_release(stored);
}

static void to_bytes(bridge* b) {
  rush_tensor *tensor = read_tensor(b), *copy = NULL;
  rush_dtype dtype = read_code(b);
  rush_tensor_info info;
  if (!SUCCEEDS(b, rush_tensor_get_info(tensor, &info))) return;
  int64_t byte_count = info.numel * rush_dtype_size(dtype);
  bool is_ready = info.is_contiguous && !info.is_conj && !info.is_neg && info.dtype == dtype &&
                  info.device.type == RUSH_CPU;
  if (!is_ready && new_dense(b, (rush_ints){info.sizes, info.rank}, dtype, &copy, &info)) {
    (void)SUCCEEDS(b, rush_tensor_copy_to(tensor, dtype, info.data, byte_count));
  }
  write_buffer(b, info.data, byte_count);
  rush_tensor_release(copy);
}

/* Free `*subscripts` afterwards. */
static int64_t read_subscripts(bridge* b, rush_subscript** subscripts) {
  int64_t count = (int64_t)read_float(b);
  *subscripts = calloc((size_t)count + 1, sizeof **subscripts);
  if (!*subscripts) fail(b, RUSH_OUT_OF_MEMORY_ERROR, "out of memory");
  for (int64_t i = 0; i < count && !b->error; ++i) {
    rush_subscript* one = *subscripts + i;
    one->kind = read_code(b);
    if (one->kind == RUSH_SUBSCRIPT_TENSOR) one->tensor = read_tensor(b);
    if (one->kind == RUSH_SUBSCRIPT_INTEGER || one->kind == RUSH_SUBSCRIPT_BOOL) {
      one->integer = read_int(b);
    } else if (one->kind == RUSH_SUBSCRIPT_SLICE) {
      one->start = read_optional_int(b);
      one->stop = read_optional_int(b);
      one->step = read_optional_int(b);
    }
  }
  return count;
}

static void get_item(bridge* b) {
  rush_tensor *tensor = read_tensor(b), *result;
  rush_subscript* subscripts;
  int64_t count = read_subscripts(b, &subscripts);
  if (SUCCEEDS(b, rush_tensor_get_item(&b->context, tensor, subscripts, count, &result))) {
    write_tensor(b, result);
  }
  free(subscripts);
}

static void set_item(bridge* b) {
  rush_tensor* tensor = read_tensor(b);
  rush_subscript* subscripts;
  int64_t count = read_subscripts(b, &subscripts);
  rush_tensor* value = read_tensor(b);
  (void)SUCCEEDS(b, rush_tensor_set_item(&b->context, tensor, subscripts, count, value));
  free(subscripts);
}

static void describe(bridge* b) {
  rush_tensor_info info;
  if (!SUCCEEDS(b, rush_tensor_get_info(read_tensor(b), &info))) return;
  write_code(b, info.dtype);
  write_code(b, info.device.type);
  write_code(b, info.device.index);
  write_bool(b, info.requires_grad);
  write_bool(b, info.is_leaf);
  write_float(b, (double)info.rank);
  for (int64_t i = 0; i < info.rank; ++i) write_float(b, (double)info.sizes[i]);
}

static void format(bridge* b) { (void)SUCCEEDS(b, rush_tensor_format(read_tensor(b), &b->text)); }

static void take_list(bridge* b) {
  for (int64_t i = 0; i < b->list.size; ++i) write_tensor(b, b->list.data[i]);
  b->list.size = 0;
  drop_list(b);
}

static void set_requires_grad(bridge* b) {
  rush_tensor* tensor = read_tensor(b);
  (void)SUCCEEDS(b, rush_tensor_set_requires_grad(tensor, read_bool(b)));
}

static void get_grad(bridge* b) {
  rush_tensor* grad;
  if (SUCCEEDS(b, rush_tensor_get_grad(read_tensor(b), &grad))) write_tensor(b, grad);
}

static void set_grad(bridge* b) {
  rush_tensor* tensor = read_tensor(b);
  (void)SUCCEEDS(b, rush_tensor_set_grad(tensor, read_tensor(b)));
}

static void set_data(bridge* b) {
  rush_tensor* tensor = read_tensor(b);
  (void)SUCCEEDS(b, rush_tensor_set_data(tensor, read_tensor(b)));
}

/* The same number for two handles on one tensor. */
static void identity(bridge* b) { write_float(b, (double)(uintptr_t)read_tensor(b)); }

static void retain_grad(bridge* b) { (void)SUCCEEDS(b, rush_tensor_retain_grad(read_tensor(b))); }

static void backward(bridge* b) {
  rush_tensor* output = read_tensor(b);
  rush_tensor* seed = read_tensor(b);
  rush_backward_options options = {.retain_graph = read_bool(b)};
  options.create_graph = read_bool(b);
  /* A program that stores its losses would otherwise store the graph of every step. */
  (void)SUCCEEDS(b, rush_backward_and_release(&b->context, output, seed, options));
}

static void grad(bridge* b) {
  rush_tensors outputs = read_tensors(b);
  rush_tensors seeds = read_tensors(b);
  rush_tensors inputs = read_tensors(b);
  rush_backward_options options = {.retain_graph = read_bool(b)};
  options.create_graph = read_bool(b);
  options.allow_unused = read_bool(b);
  rush_tensor** grads = calloc((size_t)inputs.size + 1, sizeof *grads);
  if (!grads) fail(b, RUSH_OUT_OF_MEMORY_ERROR, "grad: out of memory");
  if (SUCCEEDS(b, rush_grad(&b->context, outputs, seeds, inputs, options, grads))) {
    /* The frame held the inputs, so it has capacity for as many results. */
    for (int64_t i = 0; i < inputs.size; ++i) write_tensor(b, grads[i]);
  }
  free(grads);
}

static void new_generator(bridge* b) {
  rush_generator* generator;
  if (SUCCEEDS(b, rush_generator_new(&generator))) write_generator(b, generator);
}

static void manual_seed(bridge* b) {
  rush_generator* generator = read_generator(b);
  rush_generator_manual_seed(generator, (uint64_t)read_int(b));
}

static void get_rng_state(bridge* b) {
  rush_tensor* state;
  if (SUCCEEDS(b, rush_generator_get_state(NULL, &state))) write_tensor(b, state);
}

static void set_rng_state(bridge* b) {
  (void)SUCCEEDS(b, rush_generator_set_state(NULL, read_tensor(b)));
}

static void get_num_threads(bridge* b) { write_float(b, rush_get_num_threads()); }
static void set_num_threads(bridge* b) {
  (void)SUCCEEDS(b, rush_set_num_threads((int32_t)read_float(b)));
}

static void live_bytes(bridge* b) { write_float(b, (double)rush_get_memory_stats().live_bytes); }

static void cuda_device_count(bridge* b) { write_float(b, rush_device_count(RUSH_CUDA)); }

// WebAssembly has no CUDA devices, so nothing there asks for this.
static void cuda_synchronize(bridge* b) {
  int32_t device = (int32_t)read_float(b);
#ifdef __wasm__
  (void)device;
#else
  (void)SUCCEEDS(b, rush_cuda_synchronize(device));
#endif
}

const command core_commands[] = {
    ROW(from_bytes),      ROW(to_bytes),          ROW(describe),
    ROW(format),          ROW(take_list),         ROW(set_requires_grad),
    ROW(get_grad),        ROW(set_grad),          ROW(retain_grad),
    ROW(backward),        ROW(new_generator),     ROW(manual_seed),
    ROW(get_num_threads), ROW(set_num_threads),   ROW(live_bytes),
    ROW(get_item),        ROW(set_item),          ROW(grad),
    ROW(set_data),        ROW(identity),          ROW(get_rng_state),
    ROW(set_rng_state),   ROW(cuda_device_count), ROW(cuda_synchronize),
    {NULL, NULL},
};
