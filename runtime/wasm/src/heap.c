/* Replaces Emscripten's weak definitions, in rushlight.wasm only. */
#include "wasm/src/heap.h"

#include <emscripten/heap.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

size_t rush_heap_bytes;

static void* count_block(void* block) {
  rush_heap_bytes += malloc_usable_size(block);
  return block;
}

void* malloc(size_t size) { return count_block(emscripten_builtin_malloc(size)); }

void* calloc(size_t count, size_t size) {
  return count_block(emscripten_builtin_calloc(count, size));
}

void* memalign(size_t alignment, size_t size) {
  return count_block(emscripten_builtin_memalign(alignment, size));
}

int posix_memalign(void** block, size_t alignment, size_t size) {
  *block = memalign(alignment, size);
  return *block ? 0 : ENOMEM;
}

void* realloc(void* block, size_t size) {
  const size_t old_size = malloc_usable_size(block);
  void* resized = emscripten_builtin_realloc(block, size);
  if (resized) rush_heap_bytes -= old_size;
  return count_block(resized);
}

void free(void* block) {
  rush_heap_bytes -= malloc_usable_size(block);
  emscripten_builtin_free(block);
}
