package main

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

// residentMemory is resident anonymous memory, in blocks of one MiB. They are mapped
// outside Go's heap so that freeing one gives it back to the kernel at once.
type residentMemory [][]byte

func (b *residentMemory) resize(mib int) error {
	for len(*b) < mib {
		block, err := syscall.Mmap(-1, 0, 1<<20, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
		if err != nil {
			return fmt.Errorf("grow beyond %d MiB: %w", len(*b), err)
		}
		for i := 0; i < len(block); i += os.Getpagesize() {
			block[i] = 1
		}
		*b = append(*b, block)
	}
	for len(*b) > mib {
		last := len(*b) - 1
		if err := syscall.Munmap((*b)[last]); err != nil {
			return fmt.Errorf("shrink below %d MiB: %w", len(*b), err)
		}
		*b = (*b)[:last]
	}
	return nil
}

// freeOver frees it all at an even pace.
func (b *residentMemory) freeOver(d time.Duration) error {
	start, full := time.Now(), len(*b)
	for left := d; left > 0; left = d - time.Since(start) {
		if err := b.resize(int(float64(full) * left.Seconds() / d.Seconds())); err != nil {
			return err
		}
		time.Sleep(min(left, 10*time.Millisecond))
	}
	return nil
}
