#include "cpu/sampling.h"

#include "cpu/allocator.h"
#include "cpu/loop_nest.h"
#include "cpu/parallel.h"

namespace rush {
namespace {

constexpr int64_t kBlock = 1024;
constexpr int64_t kChunk = 32 * kBlock;

void sample_serially(Twister& twister, const Distribution& from, int64_t count, char* data,
                     DType dtype) {
  alignas(64) uint32_t words[2 * kBlock];
  alignas(64) int64_t staged[kBlock];
  for (int64_t done = 0; done < count; done += kBlock) {
    const int64_t length = std::min(kBlock, count - done);
    void* to = data + done * item_size(dtype);
    twister.draw(length * from.words_per_number, words);
    from.kernel(length, words, dtype == from.dtype ? to : staged, from.first, from.second);
    if (dtype != from.dtype) converter(dtype, from.dtype)(length, to, staged);
  }
}

}  // namespace

void sample(Twister& twister, const Distribution& distribution, int64_t count, char* data,
            DType dtype) {
  if (count < 2 * kChunk || thread_count() == 1) {
    return sample_serially(twister, distribution, count, data, dtype);
  }
  // Passing over words is far cheaper than using them, so one thread finds where each chunk starts.
  const int64_t chunks = ceil_div(count, kChunk);
  const Scratch memory(chunks * sizeof(Twister));
  Twister* starts = memory.get<Twister>();
  for (int64_t chunk = 0; chunk < chunks; ++chunk) {
    starts[chunk] = twister;
    twister.draw(std::min(kChunk, count - chunk * kChunk) * distribution.words_per_number, nullptr);
  }
  parallel_for(count, kChunk, [&](int64_t begin, int64_t end) {
    sample_serially(starts[begin / kChunk], distribution, end - begin,
                    data + begin * item_size(dtype), dtype);
  });
}

}  // namespace rush
