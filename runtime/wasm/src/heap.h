/* Counts what malloc has handed out. The runtime's own statistics leave out small tensors and
 * autograd nodes, which are most of the memory of a small model. */
#ifndef RUSH_WASM_HEAP_H
#define RUSH_WASM_HEAP_H

#include <stddef.h>

extern size_t rush_heap_bytes;

#endif
