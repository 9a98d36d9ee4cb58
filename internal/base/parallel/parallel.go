// Package parallel spreads independent steps over a few goroutines.
// It imports nothing else from this module.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each calls do for 0 to n-1, for steps that mostly wait on a child process.
func Each(n int, do func(i int)) {
	run(n, 1, min(max(2*runtime.GOMAXPROCS(0), 4), 16), do)
}

// Batches calls do for 0 to n-1, for steps of about one system call. A few
// such steps are not worth a goroutine and run on the caller's.
func Batches(n int, do func(i int)) {
	run(n, 128, min(runtime.GOMAXPROCS(0), 8), do)
}

// Writes is Batches for steps that change a disk. They wait for it, as when
// freed blocks are discarded, so more goroutines than cores pay off.
func Writes(n int, do func(i int)) { run(n, 32, 12, do) }

func run(n, batch, workers int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for {
			end := int(next.Add(int64(batch)))
			if end-batch >= n {
				return
			}
			for i := end - batch; i < min(end, n); i++ {
				do(i)
			}
		}
	}
	var wg sync.WaitGroup
	for range min(workers, (n+batch-1)/batch) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
}
