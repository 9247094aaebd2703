/* The commands that build, take apart, save and load a checkpoint's values. */
#include <stdlib.h>

#include "frame.h"

static bool is_scalar(rush_value_kind kind) {
  return kind >= RUSH_VALUE_BOOL && kind <= RUSH_VALUE_COMPLEX;
}

static void new_value(bridge* b) {
  rush_value_info info = {.kind = read_code(b)};
  void* contents = NULL;
  if (is_scalar(info.kind)) {
    info.scalar = read_scalar(b);
    info.kind = RUSH_VALUE_BOOL + (info.scalar.kind - RUSH_SCALAR_BOOL);
  } else if (info.kind == RUSH_VALUE_TENSOR) {
    info.tensor = read_tensor(b);
  } else if (info.kind == RUSH_VALUE_STRING || info.kind == RUSH_VALUE_BYTES) {
    info.bytes = contents = copy_of_buffer(b);
    info.size = (int64_t)b->byte_count;
  } else if (info.kind >= RUSH_VALUE_LIST) {
    info.size = (int64_t)read_float(b);
    rush_value** items = contents = allocate(b, (size_t)info.size, sizeof *items);
    for (int64_t i = 0; i < info.size && !b->error; ++i) items[i] = read_value(b);
    info.items = items;
  }
  rush_value* value;
  if (SUCCEEDS(b, rush_value_new(&info, &value))) write_value(b, value);
  free(contents);
}

static void open_value(bridge* b) {
  rush_value *value = read_value(b), *attributes;
  rush_value_info info;
  rush_value_class value_class;
  if (!SUCCEEDS(b, rush_value_get_info(value, &info)) ||
      !SUCCEEDS(b, rush_value_get_class(value, &value_class, &attributes))) {
    return;
  }
  write_float(b, info.kind);
  write_float(b, value_class);
  if (is_scalar(info.kind)) {
    write_scalar(b, info.scalar);
  } else if (info.kind == RUSH_VALUE_TENSOR) {
    rush_tensor_retain(info.tensor);
    write_tensor(b, info.tensor);
  } else if (info.kind == RUSH_VALUE_DTYPE) {
    write_code(b, info.dtype);
  } else if (info.kind == RUSH_VALUE_DEVICE) {
    write_code(b, info.device.type);
    write_code(b, info.device.index);
  } else {
    write_float(b, (double)info.size);
  }
}

static void value_bytes(bridge* b) {
  rush_value_info info;
  if (SUCCEEDS(b, rush_value_get_info(read_value(b), &info))) {
    write_buffer(b, info.bytes, info.size);
  }
}

static void value_item(bridge* b) {
  rush_value_info info;
  if (!SUCCEEDS(b, rush_value_get_info(read_value(b), &info))) return;
  rush_value* item = info.items[(int64_t)read_float(b)];
  rush_value_retain(item);
  write_value(b, item);
}

static void save_bytes(bridge* b) {
  rush_value* value = read_value(b);
  void* data;
  int64_t size;
  if (SUCCEEDS(b, rush_save_bytes(value, read_code(b), &data, &size))) write_file(b, data, size);
}

static void load_bytes(bridge* b) {
  rush_load_options options = {.map_location = read_string(b)};
  char* bytes = copy_of_buffer(b);
  rush_value* value;
  if (SUCCEEDS(b, rush_load_bytes(bytes, (int64_t)b->byte_count, &options, NULL, &value))) {
    write_value(b, value);
  }
  free(bytes);
}

#ifndef __wasm__
static void save_file(bridge* b) {
  rush_value* value = read_value(b);
  rush_checkpoint_format format = read_code(b);
  const char* path = read_string(b);
  (void)SUCCEEDS(b, rush_save(value, format, path));
}

static void load_file(bridge* b) {
  rush_load_options options = {.map_location = read_string(b)};
  const char* path = read_string(b);
  rush_value* value;
  if (SUCCEEDS(b, rush_load(path, &options, &value))) write_value(b, value);
}
#endif

const command checkpoint_commands[] = {
    ROW(new_value),  ROW(open_value), ROW(value_bytes),
    ROW(value_item), ROW(save_bytes), ROW(load_bytes),
#ifndef __wasm__
    ROW(save_file),  ROW(load_file),
#endif
    {NULL, NULL},
};
