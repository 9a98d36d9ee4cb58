package disk

import "golang.org/x/sys/unix"

// blockSize is the unit of the counts. Bsize is only the best size for a transfer.
func blockSize(st *unix.Statfs_t) int64 { return int64(st.Frsize) } //nolint:unconvert // Its width differs between processors.
