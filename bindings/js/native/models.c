/* The commands for models from torch.export.save. */
#include <stdlib.h>

#include "frame.h"

static void load_model_bytes(bridge* b) {
  rush_device device = read_device(b);
  char* bytes = copy_of_buffer(b);
  rush_model* model;
  if (SUCCEEDS(b, rush_model_load_bytes(bytes, (int64_t)b->byte_count, device, &model))) {
    write_model(b, model);
  }
  free(bytes);
}

static void save_model_bytes(bridge* b) {
  void* data;
  int64_t size;
  if (SUCCEEDS(b, rush_model_save_bytes(read_model(b), &data, &size))) write_file(b, data, size);
}

static void run_model(bridge* b) {
  rush_model* model = read_model(b);
  rush_value *positional = read_value(b), *result;
  if (SUCCEEDS(b, rush_model_run(&b->context, model, positional, read_value(b), &result))) {
    write_value(b, result);
  }
}

static void describe_model(bridge* b) {
  (void)SUCCEEDS(b, rush_model_describe(read_model(b), &b->text));
}

static void model_state(bridge* b) {
  rush_value* state;
  if (SUCCEEDS(b, rush_model_get_state(read_model(b), &state))) write_value(b, state);
}

static void model_is_training(bridge* b) {
  bool mode;
  if (SUCCEEDS(b, rush_model_is_training(read_model(b), &mode))) write_bool(b, mode);
}

static void train_model(bridge* b) {
  rush_model* model = read_model(b);
  (void)SUCCEEDS(b, rush_model_set_training(model, read_bool(b)));
}

static void convert_model(bridge* b) {
  rush_model* model = read_model(b);
  rush_device device = read_device(b);
  (void)SUCCEEDS(b, rush_model_to(model, device, read_code(b)));
}

#ifndef __wasm__
static void load_model_file(bridge* b) {
  rush_device device = read_device(b);
  const char* path = read_string(b);
  rush_model* model;
  if (SUCCEEDS(b, rush_model_load(path, device, &model))) write_model(b, model);
}

static void map_model_file(bridge* b) {
  rush_device device = read_device(b);
  const char* path = read_string(b);
  rush_model* model;
  if (SUCCEEDS(b, rush_model_load_mapped(path, device, &model))) write_model(b, model);
}

static void save_model_file(bridge* b) {
  rush_model* model = read_model(b);
  const char* path = read_string(b);
  (void)SUCCEEDS(b, rush_model_save(model, path));
}
#endif

const command model_commands[] = {
    ROW(load_model_bytes), ROW(save_model_bytes),  ROW(run_model),       ROW(describe_model),
    ROW(model_state),      ROW(model_is_training), ROW(train_model),     ROW(convert_model),
#ifndef __wasm__
    ROW(load_model_file),  ROW(map_model_file),    ROW(save_model_file),
#endif
    {NULL, NULL},
};
