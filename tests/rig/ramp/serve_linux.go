package ramp

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Env is set in the environment of a program that is to Serve, so that a test binary can be one.
const Env = "HEADROOM_RAMP"

const mib = 1 << 20

// Serve obeys the orders on its input until that ends, and answers each with "<nil>" or an error.
//
//	anon MIB                   fill that much memory
//	map MIB PATH               fill a shared mapping of a file
//	write MIB PATH             write a file
//	read MIB PATH              read that much of it
//	ramp MIB LOG SLOT HUGE     fill memory flat out, and note it in a log
//	deaf                       ignore SIGTERM
//	child                      start a child that sleeps
//	breed                      keep starting children, each in a session of its own
//	spin                       keep a core busy
//	ping                       only answer
func Serve() {
	for orders := bufio.NewScanner(os.Stdin); orders.Scan(); {
		var verb, path string
		var size, slot int
		var huge bool
		_, _ = fmt.Sscan(orders.Text(), &verb, &size, &path, &slot, &huge) // Each verb has only some.
		fmt.Println(obey(verb, size*mib, path, slot, huge))
	}
}

func obey(verb string, size int, path string, slot int, huge bool) error {
	switch verb {
	case "anon":
		return fill(-1, size, false, func() {})
	case "map":
		fd, err := unix.Open(path, unix.O_RDWR, 0)
		if err != nil {
			return err
		}
		if err := unix.Ftruncate(fd, int64(size)); err != nil {
			return err
		}
		return fill(fd, size, false, func() {})
	case "write":
		return transfer(path, size, (*os.File).Write)
	case "read":
		return transfer(path, size, func(f *os.File, block []byte) (int, error) { return io.ReadFull(f, block) })
	case "ramp":
		log, err := OpenFillLog(path)
		if err != nil {
			return err
		}
		return fill(-1, size, huge, func() { log.note(slot) })
	case "deaf":
		signal.Ignore(syscall.SIGTERM)
	case "child":
		return sleeper().Start()
	case "breed":
		go breed()
	case "spin":
		go func() {
			for {
				runtime.Gosched()
			}
		}()
	case "ping":
	default:
		return fmt.Errorf("no order %q", verb)
	}
	return nil
}

// fill maps a file, or anonymous memory if fd is -1, and calls stepped after each Step.
func fill(fd, size int, huge bool, stepped func()) error {
	flags := unix.MAP_SHARED
	if fd < 0 {
		flags = unix.MAP_PRIVATE | unix.MAP_ANON
	}
	pages, err := unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil {
		return err
	}
	advice := unix.MADV_NOHUGEPAGE
	if huge {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(pages, advice) // It fails on a kernel without huge pages.
	for at, page := 0, os.Getpagesize(); at < size; at += page {
		if pages[at] = 1; (at+page)%Step == 0 {
			stepped()
		}
	}
	return nil
}

func transfer(path string, size int, move func(*os.File, []byte) (int, error)) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	block := make([]byte, mib/4)
	for done := 0; done < size && err == nil; done += len(block) {
		_, err = move(file, block)
	}
	return err
}

func sleeper() *exec.Cmd {
	child := exec.Command(os.Args[0]) //nolint:noctx // It ends by itself if nobody kills it.
	child.Env = []string{Env + "=sleep"}
	return child
}

// breed keeps a few children alive, and replaces the oldest as fast as it can.
func breed() {
	var children []*exec.Cmd
	for {
		child := sleeper()
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if child.Start() != nil {
			return
		}
		if children = append(children, child); len(children) > 8 {
			_ = children[0].Process.Kill()
			go func(oldest *exec.Cmd) { _ = oldest.Wait() }(children[0])
			children = children[1:]
		}
	}
}

// Main serves and exits if Env says so, and otherwise returns.
func Main() {
	switch os.Getenv(Env) {
	case "":
		return
	case "sleep":
		time.Sleep(5 * time.Minute)
	default:
		Serve()
	}
	os.Exit(0)
}
