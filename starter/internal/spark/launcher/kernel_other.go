//go:build !linux

package launcher

import (
	"errors"
	"syscall"
)

// Only Linux can tie a child's life to its parent's.
func diesWithUs() *syscall.SysProcAttr { return nil }

func watchReads(int) (wasRead func() bool, err error) {
	return nil, errors.New("that takes Linux")
}
