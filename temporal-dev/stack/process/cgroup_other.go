//go:build !linux

package process

import "errors"

func findOwnCgroup() (*Cgroup, error) { return nil, errors.New("cgroups need Linux") }

func ownCPUAccount() (*Cgroup, error) { return findOwnCgroup() }
