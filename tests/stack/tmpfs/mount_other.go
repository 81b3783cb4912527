//go:build !linux

package tmpfs

import "errors"

func mount(string, string) error { return errors.New("it takes Linux") }

func unmount(string) error { return nil }
