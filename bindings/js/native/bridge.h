/* Carries JavaScript's calls to the C ABI, and knows nothing of the engine that makes them.
 *
 * JavaScript writes a call's arguments into the frame, an array of doubles, and runs a command. The
 * results come back in the same frame. src/frame.ts is the other half of this encoding. Tensors,
 * generators, values and models appear as handles: numbers from 1 up, which index a table here.
 */
#ifndef RUSHLIGHT_BRIDGE_H
#define RUSHLIGHT_BRIDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct bridge bridge;

/* NULL if memory has run out. A bridge serves one thread. */
bridge* bridge_new(void);
/* Releases every handle that is left. */
void bridge_free(bridge* b);
/* Borrows the frame until the next call of this function. False if memory has run out. */
bool bridge_use_frame(bridge* b, double* cells, size_t count);

/* The number of a command, or -1. An op's command has the name of its C function. */
int32_t bridge_find(const char* name);
/* Returns 0, or the kind of the error. A command may read or fill a buffer of the host's, which
 * is `byte_count` long. */
int32_t bridge_run(bridge* b, int32_t command, void* buffer, size_t byte_count);
/* The last command's error message, or the text that it gave. */
const char* bridge_text(const bridge* b);
void bridge_release(bridge* b, uint32_t handle);

/* The host defines these. WebAssembly has no address for a JavaScript buffer. */
void host_read(void* buffer, void* to, size_t byte_count);
void host_write(void* buffer, const void* from, size_t byte_count);
/* The bytes in use, as far as the host can tell. They pace its collection. */
double host_get_usage(const bridge* b);

#endif
