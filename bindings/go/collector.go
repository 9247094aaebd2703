package torch

// #include "rushlight.h"
import "C"

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
)

// Go's collector sees only the small handles, so by itself it would let native memory grow without
// bound. This file runs it whenever that memory has doubled.

const (
	// Less means more collections; more means that freed blocks leave the processor's cache.
	leastThreshold = 32 << 20
	// Stands for the small tensors, which the runtime does not count.
	bytesPerHandle = 512
	// A cleanup of the program's own may block the rest.
	longestStall = 20 * time.Millisecond
)

var collector struct {
	mutex     sync.Mutex
	uncounted atomic.Int64 // Bytes that MemoryAllocated leaves out: handles, and pinned blobs.
	threshold atomic.Int64
	goHeap    atomic.Int64 // Bytes that a collection scans. It takes time in proportion.
}

// collectLater has the collector run release, which must call forgetHandle, once owner is garbage.
func collectLater[Owner, Handle any](owner *Owner, release func(Handle), handle Handle) {
	runtime.AddCleanup(owner, release, handle)
	collector.uncounted.Add(bytesPerHandle)
	paceCollector()
}

func forgetHandle() { collector.uncounted.Add(-bytesPerHandle) }

func (tensor *Tensor) leaveToCollector() {
	tensor.owner = tensor
	collectLater(tensor, releaseTensor, tensor.Pointer)
}

func releaseTensor(handle *C.rush_tensor) {
	C.rush_tensor_release(handle)
	forgetHandle()
}

func paceCollector() {
	yieldNowAndThen()
	bytes, threshold := nativeBytes(), max(collector.threshold.Load(), leastThreshold)
	if bytes > threshold {
		collect()
	} else if lower := thresholdFor(bytes); lower < threshold {
		collector.threshold.Store(lower)
	}
}

func nativeBytes() int64 { return MemoryAllocated() + collector.uncounted.Load() }

func thresholdFor(bytes int64) int64 {
	return bytes + max(bytes, leastThreshold, collector.goHeap.Load())
}

func collect() {
	// Other goroutines that pass the threshold wait here, so that they cannot outrun the cleanups.
	collector.mutex.Lock()
	defer collector.mutex.Unlock()
	if nativeBytes() <= collector.threshold.Load() {
		return
	}
	// A goroutine that changed threads here could land on the core of one of the runtime's workers.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	runtime.GC()
	awaitCleanups()
	collector.goHeap.Store(int64(readMetric("/gc/scan/heap:bytes")))
	collector.threshold.Store(thresholdFor(nativeBytes()))
}

// awaitCleanups yields in place of sleeping, since the shortest sleep outlasts a collection.
func awaitCleanups() {
	queued, executed := readMetric("/gc/cleanups/queued:cleanups"), uint64(0)
	for progress := time.Now(); executed < queued && time.Since(progress) < longestStall; {
		runtime.Gosched()
		if now := readMetric("/gc/cleanups/executed:cleanups"); now != executed {
			executed, progress = now, time.Now()
		}
	}
}

func readMetric(name string) uint64 {
	sample := [1]metrics.Sample{{Name: name}}
	metrics.Read(sample[:])
	return sample[0].Value.Uint64()
}
