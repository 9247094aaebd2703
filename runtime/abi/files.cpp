#include "abi/files.h"

#include <fcntl.h>

#include <memory>

#include "abi/boundary.h"
#include "io/file.h"
#include "io/replacement.h"

namespace rush::abi {

void read_file(const char* path, bool maps, const std::function<void(const io::Input&)>& use) {
  const std::string name(str(path, "path"));
  io::File file(name);
  file.open(name, O_RDONLY | O_NONBLOCK);  // A pipe is refused, not waited for.
  const int64_t size = file.size();
  use({size, [&](int64_t offset, char* data, int64_t count) { file.read(offset, data, count); },
       io::Input::Threads::many, maps && size > 0 ? file.map(size) : Ref<Storage>()});
}

io::Input input_in(const void* data, int64_t size) {
  if (!data && size != 0) fail_missing("data");
  if (size < 0) fail(RUSH_VALUE_ERROR, "the size ", size, " is negative");
  const auto read = [data](int64_t offset, char* to, int64_t count) {
    std::memcpy(to, static_cast<const char*>(data) + offset, count);
  };
  return {size, read, io::Input::Threads::many};
}

void write_file(const io::Output& output, const char* path) {
  io::save_file(output, std::string(str(path, "path")));
}

void give_bytes(const io::Output& output, void** data, int64_t* size) {
  void*& data_slot = given(data, "data");
  int64_t& size_slot = given(size, "size");
  if (!std::in_range<size_t>(output.size())) throw std::bad_alloc();
  std::unique_ptr<void, void (*)(void*)> memory(std::malloc(output.size()), rush_free);
  if (!memory) throw std::bad_alloc();
  char* next = static_cast<char*>(memory.get());
  output.write_to([&](std::string_view bytes) { next += bytes.copy(next, bytes.size()); });
  data_slot = memory.release();
  size_slot = output.size();
}

}  // namespace rush::abi
