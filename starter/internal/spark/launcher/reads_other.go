//go:build !linux

package launcher

import "errors"

func watchReads(int) (wasRead func() bool, err error) {
	return nil, errors.New("that takes Linux")
}
