package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

// SetOOMScore sets oom_score_adj on the processes that the last Read proved to be the
// container's; their children inherit it. It writes only to those that are new, or when
// the value has changed, and so reports a refusal only once. A container without
// processes is no error.
func (c *Containers) SetOOMScore(ref ContainerRef, oomScoreAdj int) error {
	known := c.known[ref]
	if known == nil || !known.hasProcesses {
		return nil
	}
	if err := c.setOOMScore(known, oomScoreAdj); err != nil {
		return fmt.Errorf("set the OOM score of %s to %d: %w", ref.ID, oomScoreAdj, err)
	}
	return nil
}

func (c *Containers) setOOMScore(known *container, score int) (failure error) {
	if score < -1000 || score > 1000 {
		return errors.New("it must be between -1000 and 1000")
	}
	if known.inCgroup && !c.procfs.OwnPIDs {
		return errForeignPIDs
	}
	pids, err := known.targets()
	if err != nil {
		return err
	}
	if known.scoredFor == nil || score != known.score {
		known.score, known.scoredFor = score, map[int]time.Duration{}
	}
	scored := make(map[int]time.Duration, len(pids))
	for _, pid := range pids {
		started := known.members.Get(pid).Started
		if before, done := known.scoredFor[pid]; !done || before != started {
			switch err := c.writeScore(known, pid, score); {
			case errors.Is(err, fs.ErrPermission):
				failure = fmt.Errorf("%w; it takes the container's user or root, and CAP_SYS_RESOURCE to go below 0", err)
			case err != nil && !kernelfile.Vanished(err):
				failure = cmp.Or(failure, err)
				continue // It is tried again.
			}
		}
		scored[pid] = started
	}
	known.scoredFor = scored
	return failure
}

func (c *Containers) writeScore(known *container, pid, score int) error {
	// An open file stays with its process, so the pid is checked after it is opened.
	file, err := os.OpenFile(c.procfs.FileOf(pid, "oom_score_adj"), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close() // The write takes effect, or fails, at once.
	if c.checker(known)(pid) {
		_, err = file.WriteString(strconv.Itoa(score))
	}
	return err
}
