/* What a command uses to read its arguments and write its results. */
#ifndef RUSHLIGHT_FRAME_H
#define RUSHLIGHT_FRAME_H

#include "bridge.h"
#include "rushlight.h"

/* The cells that come before the arguments. */
enum { USAGE_CELL, NO_GRAD_CELL, FIRST_CELL };

/* MIRRORED is a rush_object that evicted objects refer to, on WebAssembly. */
typedef enum slot_kind { FREE, TENSOR, GENERATOR, VALUE, MODEL, MIRRORED } slot_kind;

typedef struct slot {
  void* object;
  uint32_t next_free;
  uint8_t kind;
  /* For wasm.c: whether the object was restored, and was read since the last eviction. */
  bool was_restored, was_read;
} slot;

struct bridge {
  double* cells;
  size_t capacity;
  size_t position; /* Of the next argument. */
  size_t written;  /* Results go over the arguments, which are decoded by then. */
  /* As long as the frame. A list or string is decoded at the offset that it has there. */
  int64_t* decoded;
  /* The tensors that stand for plain numbers in this call. */
  rush_tensor** numbers;
  size_t number_count;

  rush_context context;
  void* buffer;
  size_t byte_count;
  rush_error* error; /* The first of this call. */
  char* text;
  rush_tensor_list list; /* A result that waits until the frame is long enough. */

  slot* slots;
  uint32_t slot_count;
  uint32_t handle_count;
  uint32_t first_free;
};

typedef struct command {
  const char* name;
  void (*run)(bridge* b);
} command;

/* Each table ends with a null name. */
extern const command core_commands[];
extern const command checkpoint_commands[];
extern const command model_commands[];
extern const command op_commands[];
#define ROW(name) {#name, name}

/* Makes the call unless something has failed already. True if nothing has, afterwards. */
#define SUCCEEDS(b, call) (!(b)->error && !((b)->error = (call)))

void fail(bridge* b, rush_error_kind kind, const char* message);
/* Each frees the field of that name. */
void drop_text(bridge* b);
void drop_list(bridge* b);
void drop_numbers(bridge* b);

/* Ensures that the next `count` handles need no allocation. False if memory has run out. */
bool reserve_handles(bridge* b, size_t count);
/* 0 if memory has run out, and then the object is released. */
uint32_t new_handle(bridge* b, slot_kind kind, void* object);
/* Tells JavaScript how much memory is in use, which paces its collection. */
void report_usage(bridge* b);

/* These fail unless the host's buffer has that size. */
void read_buffer(bridge* b, void* to, int64_t byte_count);
void write_buffer(bridge* b, const void* from, int64_t byte_count);
/* Free the results of these. */
void* allocate(bridge* b, size_t count, size_t size);
char* copy_of_buffer(bridge* b);

double read_float(bridge* b);
bool read_bool(bridge* b);
int64_t read_int(bridge* b);
rush_optional_float read_optional_float(bridge* b);
rush_optional_bool read_optional_bool(bridge* b);
rush_optional_int read_optional_int(bridge* b);
/* A dtype, layout or memory format. */
int8_t read_code(bridge* b);
rush_scalar read_scalar(bridge* b);
const char* read_string(bridge* b);
rush_device read_device(bridge* b);
rush_ints read_ints(bridge* b);
rush_tensor* read_tensor(bridge* b);
rush_tensors read_tensors(bridge* b);
rush_generator* read_generator(bridge* b);
rush_value* read_value(bridge* b);
rush_model* read_model(bridge* b);

void write_float(bridge* b, double value);
void write_bool(bridge* b, bool value);
void write_int(bridge* b, int64_t value);
void write_code(bridge* b, int8_t value);
void write_scalar(bridge* b, rush_scalar value);
/* These take over the handles. A list is written as its length; `take_list` fetches it. */
void write_tensor(bridge* b, rush_tensor* tensor);
void write_tensors(bridge* b, rush_tensor_list list);
void write_generator(bridge* b, rush_generator* generator);
void write_value(bridge* b, rush_value* value);
void write_model(bridge* b, rush_model* model);
/* Takes over a file in memory, and gives it as a tensor of bytes. */
void write_file(bridge* b, void* data, int64_t size);

#endif
