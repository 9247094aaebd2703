/* The WebAssembly back end's exports. src/wasm.ts and src/eviction.ts call them. */
#include <stdlib.h>

#include "frame.h"
#include "wasm/src/eviction.h"
#include "wasm/src/heap.h"

#define EXPORT(name) __attribute__((export_name(#name)))
#define IMPORT(name) __attribute__((import_module("host"), import_name(#name)))

/* Freed when memory runs out, so that the program can still read and free its tensors. */
enum { RESERVE_BYTES = 16 << 20, MIN_SCRATCH_BYTES = 256 };

static bridge the_bridge;
static bridge* const b = &the_bridge;
static void* volatile reserve;
static void* scratch;
static size_t scratch_bytes;

IMPORT(read) void read_from_host(void* to);
IMPORT(write) void write_to_host(const void* from, size_t byte_count);

void host_read(void* buffer, void* to, size_t byte_count) {
  (void)buffer, (void)byte_count;
  read_from_host(to);
}

void host_write(void* buffer, const void* from, size_t byte_count) {
  (void)buffer;
  write_to_host(from, byte_count);
}

double host_get_usage(const bridge* caller) {
  (void)caller;
  int64_t unused_bytes = rush_get_memory_stats().cached_bytes + (reserve ? RESERVE_BYTES : 0);
  return (double)(rush_heap_bytes - unused_bytes);
}

/* A buffer for the arguments of the exports below. NULL if memory has run out. */
EXPORT(getScratch) void* get_scratch(size_t byte_count) {
  if (!scratch || byte_count > scratch_bytes) {
    free(scratch);
    scratch_bytes = byte_count + MIN_SCRATCH_BYTES;
    scratch = malloc(scratch_bytes);
  }
  return scratch;
}

/* Returns the longer frame, or NULL. */
EXPORT(growFrame) double* grow_frame(size_t count) {
  double *old_cells = b->cells, *cells = calloc(count, sizeof *cells);
  size_t old_count = b->capacity;
  if (!cells || !bridge_use_frame(b, cells, count)) {
    free(cells);
    return NULL;
  }
  for (size_t i = 0; i < old_count; ++i) cells[i] = old_cells[i];
  free(old_cells);
  return cells;
}

/* The scratch holds the command's name. */
EXPORT(findCommand) int32_t find_command(void) { return bridge_find(scratch); }

EXPORT(run) int32_t run(int32_t command, size_t byte_count) {
  int32_t kind = bridge_run(b, command, NULL, byte_count);
  if (kind == RUSH_OUT_OF_MEMORY_ERROR) {
    free(reserve);
    reserve = NULL;
  }
  return kind;
}

EXPORT(getText) const char* get_text(void) { return bridge_text(b); }
EXPORT(release) void release(uint32_t handle) { bridge_release(b, handle); }

/* Call after each round of eviction. It also allocates the reserve again. */
EXPORT(updateUsage) void update_usage(void) {
  if (!reserve) {
    /* Only if as much again is left for the program. */
    void* volatile probe = malloc(RESERVE_BYTES);
    reserve = probe ? malloc(RESERVE_BYTES) : NULL;
    free(probe);
  }
  report_usage(b);
}

/* ---- Eviction ---- */

/* 0 for a kind that cannot be evicted. */
static rush_object get_object(uint32_t handle) {
  const slot* found = &b->slots[handle];
  if (found->kind == TENSOR) return rush_object_from_tensor(found->object);
  if (found->kind == GENERATOR) return rush_object_from_generator(found->object);
  return found->kind == MIRRORED ? (rush_object)found->object : 0;
}

/* Replaces each handle in the scratch by its object. */
static rush_object* read_objects(size_t count) {
  rush_object* objects = scratch;
  for (size_t i = 0; i < count; ++i) objects[i] = objects[i] ? get_object(objects[i]) : 0;
  return objects;
}

/* Call once a round. What was restored and is still in use would only be restored again. */
EXPORT(isEvictionCandidate) bool is_eviction_candidate(uint32_t handle) {
  slot* found = &b->slots[handle];
  bool is_in_use = found->was_restored && found->was_read;
  found->was_read = false;
  return !is_in_use && get_object(handle);
}

/* The scratch holds the handles of the roots. */
EXPORT(planEviction) const rush_eviction_plan* plan_eviction(size_t count) {
  const rush_eviction_plan* plan = rush_plan_eviction(read_objects(count), count);
  if (!plan) return NULL;
  size_t resident_count = 0;
  for (size_t i = 0; i < plan->entry_count; ++i) {
    resident_count += plan->entries[i].description_bytes == 0;
  }
  if (reserve_handles(b, resident_count)) return plan;
  rush_finish_eviction(false);
  return NULL;
}

EXPORT(finishEviction) void finish_eviction(bool commit) { rush_finish_eviction(commit); }

/* For a resident entry of the current plan. It neither fails nor grows the memory. */
EXPORT(createMirrorHandle) uint32_t create_mirror_handle(rush_object object) {
  rush_object_retain(object);
  return new_handle(b, MIRRORED, (void*)object);
}

/* The scratch holds a description, and then the address for its payload. 0 if memory has run out.
 */
EXPORT(restoreObject) uint32_t restore_object(void) {
  rush_object object = reserve_handles(b, 1) ? rush_restore_object(scratch, scratch) : 0;
  return object ? new_handle(b, MIRRORED, (void*)object) : 0;
}

/* The scratch holds the handles of the references. */
EXPORT(restoreReferences) void restore_references(uint32_t handle, size_t count) {
  rush_restore_references(get_object(handle), read_objects(count), count);
}

/* A handle that commands accept, for a restored tensor or generator. 0 if memory has run out. */
EXPORT(createOwnerHandle) uint32_t create_owner_handle(uint32_t mirror_handle) {
  if (!reserve_handles(b, 1)) return 0;
  rush_object object = get_object(mirror_handle);
  rush_object_retain(object);
  rush_tensor* tensor = rush_object_as_tensor(object);
  uint32_t handle = tensor ? new_handle(b, TENSOR, tensor)
                           : new_handle(b, GENERATOR, rush_object_as_generator(object));
  b->slots[handle].was_restored = b->slots[handle].was_read = true;
  return handle;
}
