package disk

import "golang.org/x/sys/unix"

// blockSize is the unit of the block counts. Bsize is only the best size for a transfer.
func blockSize(fs *unix.Statfs_t) int64 {
	return int64(fs.Frsize) //nolint:unconvert // It is narrower on some architectures.
}
