package launcher

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

var (
	// stops end a JVM. SIGQUIT only has it print its threads.
	stops   = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM}
	relayed = append([]os.Signal{syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}, stops...)
	// Spark must ignore the signals that nohup or a shell's & told Headroom to ignore. They are listed at start-up,
	// because signal.Ignored forgets a signal once main has caught it.
	ignored = slices.DeleteFunc(slices.Clone(relayed), func(s os.Signal) bool { return !signal.Ignored(s) })
)

// Relay passes this process's signals to the spark-submit that is running, if one is.
type Relay struct {
	path   string
	cancel context.CancelFunc

	mu    sync.Mutex
	child *os.Process
	stop  syscall.Signal
}

// NewRelay starts catching signals on behalf of a spark-submit. The context that it
// returns ends at the first signal that asks the job to stop.
func NewRelay(ctx context.Context, path string) (*Relay, context.Context) {
	signals := make(chan os.Signal, 16)
	for _, s := range relayed {
		if slices.Contains(ignored, s) {
			signal.Ignore(s)
		} else {
			signal.Notify(signals, s)
		}
	}
	// A reader that closes our output must not kill us, and the job with us.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stopping, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &Relay{path: path, cancel: cancel}
	if ctx.Err() != nil {
		r.pass(syscall.SIGTERM) // A signal came before the relay listened.
	}
	go func() {
		for s := range signals {
			r.pass(s.(syscall.Signal))
		}
	}()
	return r, stopping
}

func (r *Relay) pass(s syscall.Signal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Contains(stops, os.Signal(s)) {
		r.stop = cmp.Or(r.stop, s)
		r.cancel()
	}
	if r.child != nil {
		_ = r.child.Signal(s) // it fails only if the child has ended
	}
}

// Terminate stops the job as a SIGTERM to this process would.
func (r *Relay) Terminate() { r.pass(syscall.SIGTERM) }

// start starts a child, unless a signal has asked for the job to stop: then it returns that.
func (r *Relay) start(cmd *exec.Cmd) (syscall.Signal, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stop != 0 {
		return r.stop, nil
	}
	err := cmd.Start()
	r.child = cmd.Process
	return 0, err
}

func (r *Relay) stopped() syscall.Signal {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stop
}

// Exec replaces this process with spark-submit. It returns only if that cannot be run.
func (r *Relay) Exec(args []string) error {
	if stop := r.stopped(); stop != 0 {
		Exit{Signal: stop}.Mimic()
	}
	err := syscall.Exec(r.path, append([]string{r.path}, args...), os.Environ())
	return fmt.Errorf("run %s: %w", r.path, err)
}
