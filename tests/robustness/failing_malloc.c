/* Preloaded, this lets Rushlight and the C++ library allocate `allocations_left` more times. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

/* There is no limit while it is negative. */
atomic_long allocations_left = -1;

static int is_refused(void* caller) {
  Dl_info found;
  if (allocations_left < 0 || !dladdr(caller, &found)) return 0;
  if (!strstr(found.dli_fname, "rushlight") && !strstr(found.dli_fname, "libstdc++")) return 0;
  if (allocations_left == 0) return 1;
  --allocations_left;
  return 0;
}

void* malloc(size_t size) {
  return is_refused(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void* aligned_alloc(size_t alignment, size_t size) {
  return is_refused(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, size);
}
