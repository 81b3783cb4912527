//go:build !linux

package launcher

import "syscall"

// Only Linux can tie a child's life to its parent's.
func diesWithUs() *syscall.SysProcAttr { return nil }
