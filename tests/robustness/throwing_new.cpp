// AddressSanitizer's own `new` ends the process when memory runs out. The usual one throws.
#include <new>

void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
