#include <stdlib.h>
#include <string.h>

#include "frame.h"

/* A command's number is its row in its table, times TABLE_COUNT, plus the table. */
enum { TABLE_COUNT = 4 };
static const command* const TABLES[TABLE_COUNT] = {core_commands, checkpoint_commands,
                                                   model_commands, op_commands};

bridge* bridge_new(void) { return calloc(1, sizeof(bridge)); }

void bridge_free(bridge* b) {
  for (uint32_t handle = 1; handle < b->slot_count; ++handle) bridge_release(b, handle);
  drop_list(b);
  drop_text(b);
  rush_error_release(b->error);
  free(b->slots);
  free(b->decoded);
  free(b);
}

bool bridge_use_frame(bridge* b, double* cells, size_t count) {
  int64_t* buffer = calloc(count, sizeof(int64_t) + sizeof(rush_tensor*));
  if (!buffer) return false;
  free(b->decoded);
  b->decoded = buffer;
  b->numbers = (rush_tensor**)(buffer + count);
  b->cells = cells;
  b->capacity = count;
  return true;
}

int32_t bridge_find(const char* name) {
  for (int32_t table = 0; table < TABLE_COUNT; ++table) {
    for (int32_t row = 0; TABLES[table][row].name; ++row) {
      if (strcmp(TABLES[table][row].name, name) == 0) return TABLE_COUNT * row + table;
    }
  }
  return -1;
}

int32_t bridge_run(bridge* b, int32_t command, void* buffer, size_t byte_count) {
  if (b->error) rush_error_release(b->error);
  if (b->text) drop_text(b);
  b->error = NULL;
  b->position = b->written = FIRST_CELL;
  b->buffer = buffer;
  b->byte_count = byte_count;
  b->context.no_grad = b->cells[NO_GRAD_CELL] != 0;
  TABLES[command % TABLE_COUNT][command / TABLE_COUNT].run(b);
  drop_numbers(b);
  report_usage(b);
  return b->error ? rush_error_get_kind(b->error) : 0;
}

const char* bridge_text(const bridge* b) {
  return b->error ? rush_error_message(b->error) : b->text ? b->text : "";
}
