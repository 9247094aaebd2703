/* Moves objects out of WebAssembly's memory and back, for a host whose garbage collector cannot
 * report which ones it has dropped. The host mirrors each evicted object, and the references
 * between them, in its own heap. Its collector then frees exactly those that it cannot reach. */
#ifndef RUSH_WASM_EVICTION_H
#define RUSH_WASM_EVICTION_H

#include "abi/rushlight_core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The address and type of a tensor, storage, autograd node, version counter or generator. */
typedef uintptr_t rush_object;

rush_object rush_object_from_tensor(const rush_tensor* tensor);
rush_object rush_object_from_generator(const rush_generator* generator);
/* NULL for an object of another type. */
rush_tensor* rush_object_as_tensor(rush_object object);
rush_generator* rush_object_as_generator(rush_object object);
void rush_object_retain(rush_object object);
void rush_object_release(rush_object object);

/* An object that the roots of a plan reach. Only `object` is set if it stays resident. */
typedef struct rush_eviction_entry {
  rush_object object;
  size_t description_offset, description_bytes;
  const void* payload;
  size_t payload_bytes;
  size_t reference_offset, reference_count;
} rush_eviction_entry;

typedef struct rush_eviction_plan {
  const rush_eviction_entry* entries;
  size_t entry_count;
  const char* descriptions;
  const int32_t* references; /* Indices into `entries`, or -1 for null. */
} rush_eviction_plan;

/* `roots` has an item for each reference that the host offers to give up, and each is replaced by
 * the index of its entry. An object is evicted unless some other reference leads to it. Returns
 * NULL if memory has run out. Otherwise the host must copy the plan and call rush_finish_eviction.
 */
const rush_eviction_plan* rush_plan_eviction(rush_object* roots, size_t root_count);
/* Frees the plan. If `commit` is true, each evicted object dies once the host has released its
 * roots. Before that, the host must retain the resident objects that evicted ones refer to. */
void rush_finish_eviction(bool commit);

/* Restoring takes two steps, since references can form cycles. The first returns an object that the
 * host owns, or 0 if memory has run out, and says where the host must copy its payload. */
rush_object rush_restore_object(const char* description, void** payload);
void rush_restore_references(rush_object object, const rush_object* references, size_t count);

#ifdef __cplusplus
}
#endif

#endif
