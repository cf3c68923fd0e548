package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// usualHeap is about as much as the API server's heap comes to in a run of the suite.
const usualHeap = 512 << 20

// askForHugePages has the kernel back the start of the heap with huge pages, which many systems give only on request.
// Page faults are otherwise a fifth of the API server's start. The block is never touched, so it takes no memory, and
// once it has been collected Go allocates from the same addresses.
func askForHugePages() {
	_ = unix.Madvise(make([]byte, usualHeap), unix.MADV_HUGEPAGE)
	runtime.GC()
}
