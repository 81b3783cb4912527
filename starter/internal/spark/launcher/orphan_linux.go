package launcher

import "syscall"

// diesWithUs passes on the one signal that cannot be caught. A driver that outlived
// a killed submitter would run beside the scheduler's retry.
func diesWithUs() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
