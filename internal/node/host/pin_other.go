//go:build !linux

package host

import (
	"errors"
	"syscall"
)

type pin struct{ pid int }

func pinPID(_ *reader, _ procDir, pid int) pin { return pin{pid} }

func (pin) signal(*reader, procDir, syscall.Signal) error { return errors.ErrUnsupported }
func (pin) reap()                                         {}
func (pin) close()                                        {}
