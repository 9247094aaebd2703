package torch

// #include "rushlight.h"
import "C"

// Version returns the library's release.
func Version() string { return C.GoString(C.rush_version()) }

// TorchVersion returns the version of PyTorch whose behaviour is matched.
func TorchVersion() string { return "2.16.0" }

// SetNumThreads sets how many threads one op may use.
func SetNumThreads(numThreads int32) { check(C.rush_set_num_threads(C.int32_t(numThreads))) }

// NumThreads returns how many threads one op may use.
func NumThreads() int32 { return int32(C.rush_get_num_threads()) }

// MemoryAllocated returns the bytes that the process holds in tensors, leaving out small ones.
func MemoryAllocated() int64 { return int64(C.rush_get_memory_stats().live_bytes) }

// EmptyCache returns to the system the freed memory that the runtime keeps for reuse.
func EmptyCache() { C.rush_empty_cache() }

// ManualSeed seeds the default generator, which then gives PyTorch's numbers.
func ManualSeed(seed int64) { C.rush_generator_manual_seed(nil, C.uint64_t(seed)) }

// RNGState returns the state of the default generator, as PyTorch's get_rng_state does.
func RNGState() *Tensor {
	c := begin("RNGState", nil)
	defer c.end()
	results := c.results(1)
	check(C.rush_generator_get_state(nil, &results[0]))
	return c.own(results[0])
}

// SetRNGState makes the default generator go on from a state that [RNGState] returned.
func SetRNGState(state *Tensor) {
	c := begin("SetRNGState", nil)
	defer c.end()
	check(C.rush_generator_set_state(nil, c.tensor(state)))
}

// Generator is a stream of random numbers apart from the default one.
type Generator struct {
	handle *C.rush_generator
	owner  *Generator // See Tensor.owner.
}

// NewGenerator returns a seeded generator.
func NewGenerator(seed int64) *Generator {
	var handle *C.rush_generator
	check(C.rush_generator_new(&handle))
	C.rush_generator_manual_seed(handle, C.uint64_t(seed))
	generator := &Generator{handle: handle}
	generator.owner = generator
	collectLater(generator, releaseGenerator, generator.handle)
	return generator
}

func releaseGenerator(handle *C.rush_generator) {
	C.rush_generator_release(handle)
	forgetHandle()
}
