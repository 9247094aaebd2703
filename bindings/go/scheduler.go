package torch

import (
	"runtime"
	"sync/atomic"
	"time"
)

// When a goroutine has spent 10 ms in C without yielding, Go's monitor thread takes its processor
// away, and then wakes often for a while. With each core busy in a kernel, that
// costs about a tenth of the time. Yielding sooner leaves the monitor asleep.
const yieldInterval = 4 * time.Millisecond

var (
	started   = time.Now()
	lastYield atomic.Int64 // Nanoseconds since started.
)

func yieldNowAndThen() {
	if now := time.Since(started); now-time.Duration(lastYield.Load()) > yieldInterval {
		lastYield.Store(int64(now))
		runtime.Gosched()
	}
}
