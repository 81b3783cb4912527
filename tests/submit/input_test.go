package submit

import (
	"io"
	"os"
	"syscall"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// testInput checks that a job is rerun only on the input that it first had.
func (p *plane) testInput(t *testing.T) {
	t.Run("each attempt reads the whole of a file", func(t *testing.T) {
		j := p.job(t, `cat; [ $n = 2 ] || driver_oom`, standalone+"app.jar")
		write(t, j.path("input"), "rows ")
		input := stack.Must(os.Open(j.path("input")))(t)
		defer input.Close()
		j.Stdin = input
		if j.ends("exit status 0", 2); j.stdout.String() != "rows rows " {
			t.Errorf("it read %q", &j.stdout)
		}
	})

	t.Run("a pipe that was read stops a rerun, however late it was filled", func(t *testing.T) {
		j := p.job(t, `hold; cat; driver_oom`, standalone+"app.jar")
		_, writer := j.readFromPipe()
		j.hold()
		stack.Must(writer.WriteString("rows"))(t)
		stack.Check(t, writer.Close())
		j.release()
		j.ends("exit status 1", 1).says("its input is a pipe").concludes(sparkwire.AppFailed, "not_safe")
	})

	t.Run("a pipe that was not read stops none, and is left to the caller", func(t *testing.T) {
		j := p.job(t, `[ $n = 2 ] || driver_oom`, standalone+"app.jar")
		reader, writer := j.readFromPipe()
		stack.Must(writer.WriteString("the caller's next line"))(t)
		j.ends("exit status 0", 2)
		stack.Check(t, writer.Close())
		if left := stack.Must(io.ReadAll(reader))(t); string(left) != "the caller's next line" {
			t.Errorf("it left %q", left)
		}
	})

	t.Run("nor does the empty pipe of cron", func(t *testing.T) {
		j := p.job(t, `cat; [ $n = 2 ] || driver_oom`, standalone+"app.jar")
		_, writer := j.readFromPipe()
		stack.Check(t, writer.Close())
		j.ends("exit status 0", 2)
	})

	t.Run("a socket is as a pipe", func(t *testing.T) {
		j := p.job(t, `[ $n = 2 ] && read -r; driver_oom`, standalone+"app.jar")
		pair := stack.Must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))(t)
		theirs, ours := os.NewFile(uintptr(pair[0]), "theirs"), os.NewFile(uintptr(pair[1]), "ours")
		defer theirs.Close()
		defer ours.Close()
		stack.Must(ours.WriteString("rows\n"))(t)
		j.Stdin = theirs
		j.ends("exit status 1", 2).concludes(sparkwire.AppFailed, "not_safe")
	})

	t.Run("a FIFO among the arguments stops a rerun", func(t *testing.T) {
		j := p.job(t, `driver_oom`, standalone+"app.jar --in=rows")
		stack.Check(t, syscall.Mkfifo(j.path("rows"), 0o600))
		j.ends("exit status 1", 1).says("its argument rows is a pipe").concludes(sparkwire.AppFailed, "not_safe")
	})
}

func (j *job) readFromPipe() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	stack.Check(j.T, err)
	j.Cleanup(func() { _, _ = reader.Close(), writer.Close() }) // the test may have closed them
	j.Stdin = reader
	return reader, writer
}
