#include "frame.h"

#include <stdlib.h>
#include <string.h>

#ifdef __wasm__
#include "wasm/src/eviction.h"
#endif

enum { NO_HANDLE = 0, NUMBER_FOLLOWS = -1 };

/* An integer is two cells, high * 2^32 + low. Any safe integer may stand in `low` alone. */
static const int64_t HIGH_UNIT = INT64_C(1) << 32;

void fail(bridge* b, rush_error_kind kind, const char* message) {
  if (!b->error) b->error = rush_error_new(kind, message, NULL, NULL);
}

void drop_text(bridge* b) {
  rush_free(b->text);
  b->text = NULL;
}

void drop_list(bridge* b) {
  for (int64_t i = 0; i < b->list.size; ++i) rush_tensor_release(b->list.data[i]);
  rush_free(b->list.data);
  b->list = (rush_tensor_list){NULL, 0};
}

void drop_numbers(bridge* b) {
  while (b->number_count) rush_tensor_release(b->numbers[--b->number_count]);
}

void report_usage(bridge* b) { b->cells[USAGE_CELL] = host_get_usage(b); }

static bool fits_buffer(bridge* b, int64_t byte_count) {
  if (byte_count != (int64_t)b->byte_count)
    fail(b, RUSH_VALUE_ERROR, "the buffer has another size");
  return !b->error && byte_count > 0;
}

void read_buffer(bridge* b, void* to, int64_t byte_count) {
  if (fits_buffer(b, byte_count)) host_read(b->buffer, to, b->byte_count);
}

void write_buffer(bridge* b, const void* from, int64_t byte_count) {
  if (fits_buffer(b, byte_count)) host_write(b->buffer, from, b->byte_count);
}

void* allocate(bridge* b, size_t count, size_t size) {
  void* memory = calloc(count + 1, size);
  if (!memory) fail(b, RUSH_OUT_OF_MEMORY_ERROR, "out of memory");
  return memory;
}

char* copy_of_buffer(bridge* b) {
  char* bytes = allocate(b, b->byte_count, 1);
  read_buffer(b, bytes, (int64_t)b->byte_count);
  return bytes;
}

static bool has_capacity(bridge* b, size_t used, int64_t count) {
  if (count <= (int64_t)(b->capacity - used)) return true;
  fail(b, RUSH_RUNTIME_ERROR, "the call does not fit in its frame");
  return false;
}

double read_float(bridge* b) {
  return has_capacity(b, b->position, 1) ? b->cells[b->position++] : 0;
}
bool read_bool(bridge* b) { return read_float(b) != 0; }
int8_t read_code(bridge* b) { return (int8_t)read_float(b); }

int64_t read_int(bridge* b) {
  int64_t high = (int64_t)read_float(b);
  return high * HIGH_UNIT + (int64_t)read_float(b);
}

rush_optional_float read_optional_float(bridge* b) {
  bool present = read_bool(b);
  return (rush_optional_float){present, present ? read_float(b) : 0};
}

rush_optional_bool read_optional_bool(bridge* b) {
  bool present = read_bool(b);
  return (rush_optional_bool){present, present && read_bool(b)};
}

rush_optional_int read_optional_int(bridge* b) {
  bool present = read_bool(b);
  return (rush_optional_int){present, present ? read_int(b) : 0};
}

rush_scalar read_scalar(bridge* b) {
  rush_scalar value = {.kind = read_code(b)};
  if (value.kind == RUSH_SCALAR_BOOL || value.kind == RUSH_SCALAR_INT) value.integer = read_int(b);
  if (value.kind >= RUSH_SCALAR_FLOAT) value.real = read_float(b);
  if (value.kind == RUSH_SCALAR_COMPLEX) value.imag = read_float(b);
  return value;
}

/* The length of a list, and where to decode it. Its own cell leaves space for a terminator. */
static int64_t read_length(bridge* b, void** destination) {
  *destination = b->decoded + b->position;
  int64_t length = (int64_t)read_float(b);
  return !b->error && has_capacity(b, b->position, length) ? length : RUSH_ABSENT;
}

const char* read_string(bridge* b) {
  void* destination;
  int64_t length = read_length(b, &destination);
  if (length < 0) return NULL;
  char* text = destination;
  for (int64_t i = 0; i < length; ++i) text[i] = (char)(uint8_t)read_float(b);
  text[length] = '\0';
  return text;
}

rush_device read_device(bridge* b) {
  rush_device device = {RUSH_DEVICE_NONE, -1};
  const char* name = read_string(b);
  if (name && strcmp(name, "gpu") == 0) name = rush_device_count(RUSH_CUDA) > 0 ? "cuda" : "cpu";
  if (name) (void)SUCCEEDS(b, rush_device_parse(name, &device));
  return device;
}

rush_ints read_ints(bridge* b) {
  void* destination;
  int64_t length = read_length(b, &destination);
  int64_t* values = destination;
  for (int64_t i = 0; i < length; ++i) values[i] = read_int(b);
  return (rush_ints){values, length};
}

static void* look_up(bridge* b, double handle, slot_kind kind) {
  if (!(handle > 0 && handle < b->slot_count)) return NULL;
  slot* found = &b->slots[(uint32_t)handle];
  found->was_read = true;
  return found->kind == kind ? found->object : NULL;
}

rush_tensor* read_tensor(bridge* b) {
  double handle = read_float(b);
  if (handle != NUMBER_FOLLOWS) return look_up(b, handle, TENSOR);
  rush_scalar value = read_scalar(b);
  rush_tensor* number = NULL;
  if (SUCCEEDS(b, rush_tensor_from_number(value, &number))) b->numbers[b->number_count++] = number;
  return number;
}

rush_tensors read_tensors(bridge* b) {
  void* destination;
  int64_t length = read_length(b, &destination);
  rush_tensor** tensors = destination;
  for (int64_t i = 0; i < length; ++i) tensors[i] = read_tensor(b);
  return (rush_tensors){tensors, length};
}

rush_generator* read_generator(bridge* b) { return look_up(b, read_float(b), GENERATOR); }
rush_value* read_value(bridge* b) { return look_up(b, read_float(b), VALUE); }
rush_model* read_model(bridge* b) { return look_up(b, read_float(b), MODEL); }

void write_float(bridge* b, double value) {
  if (has_capacity(b, b->written, 1)) b->cells[b->written++] = value;
}

void write_bool(bridge* b, bool value) { write_float(b, value); }
void write_code(bridge* b, int8_t value) { write_float(b, value); }

void write_int(bridge* b, int64_t value) {
  write_float(b, (double)(value / HIGH_UNIT));
  write_float(b, (double)(value % HIGH_UNIT));
}

void write_scalar(bridge* b, rush_scalar value) {
  write_float(b, value.kind);
  if (value.kind == RUSH_SCALAR_BOOL || value.kind == RUSH_SCALAR_INT) write_int(b, value.integer);
  if (value.kind >= RUSH_SCALAR_FLOAT) write_float(b, value.real);
  if (value.kind == RUSH_SCALAR_COMPLEX) write_float(b, value.imag);
}

static bool add_slots(bridge* b) {
  uint32_t old_count = b->slot_count ? b->slot_count : 1, count = 2 * old_count + 254;
  slot* slots = count > old_count ? realloc(b->slots, count * sizeof(slot)) : NULL;
  if (!slots) return false;
  for (uint32_t i = old_count; i < count; ++i) slots[i] = (slot){.next_free = i + 1};
  slots[count - 1].next_free = b->first_free;
  b->slots = slots;
  b->slot_count = count;
  b->first_free = old_count;
  return true;
}

bool reserve_handles(bridge* b, size_t count) {
  while (b->handle_count + count >= b->slot_count) {
    if (!add_slots(b)) return false;
  }
  return true;
}

static void release_object(slot_kind kind, void* object) {
  if (kind == TENSOR) rush_tensor_release(object);
  if (kind == GENERATOR) rush_generator_release(object);
  if (kind == VALUE) rush_value_release(object);
  if (kind == MODEL) rush_model_release(object);
#ifdef __wasm__
  if (kind == MIRRORED) rush_object_release((rush_object)object);
#endif
}

uint32_t new_handle(bridge* b, slot_kind kind, void* object) {
  if (b->first_free == NO_HANDLE) add_slots(b);
  uint32_t handle = b->first_free;
  if (handle == NO_HANDLE) {
    release_object(kind, object);
    fail(b, RUSH_OUT_OF_MEMORY_ERROR, "out of memory for handles");
    return NO_HANDLE;
  }
  b->first_free = b->slots[handle].next_free;
  b->slots[handle] = (slot){.object = object, .kind = kind};
  ++b->handle_count;
  return handle;
}

void write_tensor(bridge* b, rush_tensor* tensor) {
  write_float(b, tensor ? new_handle(b, TENSOR, tensor) : NO_HANDLE);
}

void write_generator(bridge* b, rush_generator* generator) {
  write_float(b, new_handle(b, GENERATOR, generator));
}

void write_value(bridge* b, rush_value* value) { write_float(b, new_handle(b, VALUE, value)); }
void write_model(bridge* b, rush_model* model) { write_float(b, new_handle(b, MODEL, model)); }

void write_file(bridge* b, void* data, int64_t size) {
  rush_tensor* file;
  if (SUCCEEDS(b, rush_tensor_from_blob(data, RUSH_UINT8, (rush_ints){&size, 1},
                                        (rush_ints){NULL, RUSH_ABSENT}, data, rush_free, &file))) {
    write_tensor(b, file);
  } else {
    rush_free(data);
  }
}

void write_tensors(bridge* b, rush_tensor_list list) {
  drop_list(b);
  b->list = list;
  write_float(b, (double)list.size);
}

void bridge_release(bridge* b, uint32_t handle) {
  if (handle == NO_HANDLE || handle >= b->slot_count || b->slots[handle].kind == FREE) return;
  slot content = b->slots[handle];
  b->slots[handle] = (slot){.next_free = b->first_free};
  b->first_free = handle;
  --b->handle_count;
  release_object(content.kind, content.object);
}
