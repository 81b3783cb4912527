package yarn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/headroom-scheduler/headroom/internal/loop"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// The overCommitTimeout of a resize, in milliseconds. YARN reads a missing one as 0, which kills at once.
const (
	// noDeadline leaves the node's deadline as it is: none, unless someone has set one.
	noDeadline = -1
	// farDeadline is 24.8 days. YARN can move a deadline, but never clear it.
	farDeadline = math.MaxInt32
)

// YARN usually applies a resize within milliseconds, but the resize waits its turn on a busy scheduler.
const (
	firstReadBack = 10 * time.Millisecond
	applyTimeout  = 10 * time.Second
)

// ErrNotApplied means that YARN accepted a resize but does not show it. It may yet.
var ErrNotApplied = errors.New("YARN accepted the size but has not applied it")

// Resize sets a node's capacity, waits until the scheduler has it, and returns the node as it
// then is. It is safe to repeat. It kills nothing, unless the node has a deadline that has passed.
//
// It changes nothing on a node that is not Resizable. The caller keeps size at or
// above Scheduler.Minimum: a smaller node exits when the ResourceManager next restarts.
func (rm *ResourceManager) Resize(ctx context.Context, id string, size wire.Size) (Node, error) {
	return rm.resize(ctx, id, size, noDeadline)
}

// Disarm is Resize for a node that may have a deadline, which it moves as far off as it can.
// The size must be another than the node has. On a node without a deadline it sets one.
func (rm *ResourceManager) Disarm(ctx context.Context, id string, size wire.Size) (Node, error) {
	return rm.resize(ctx, id, size, farDeadline)
}

func (rm *ResourceManager) resize(ctx context.Context, id string, size wire.Size, timeout int) (_ Node, err error) {
	defer annotate(&err, "resize %s to %v", id, size)
	if _, err := checkResize(ctx, rm.do, id, size); err != nil {
		return Node{}, err
	}
	// Post even the size that the node has: an earlier resize may still be queued.
	if _, err := rm.do(ctx, resizeRequest(id, size, timeout)); err != nil {
		return Node{}, err
	}
	return rm.awaitApplied(ctx, id, size)
}

// checkResize returns the node, unless giving it that size would do harm.
func checkResize(ctx context.Context, send sender, id string, size wire.Size) (Node, error) {
	// YARN validates nothing, and the NodeManager keeps both numbers in 32 bits.
	if size.Memory <= 0 || size.VCores <= 0 || size.Exceeds(wire.Size{Memory: math.MaxInt32, VCores: math.MaxInt32}) {
		return Node{}, fmt.Errorf("memory and vcores must each be between 1 and %d", math.MaxInt32)
	}
	node, _, err := readNode(ctx, send, id)
	if err != nil {
		return Node{}, err
	}
	return node, node.Resizable()
}

func resizeRequest(id string, size wire.Size, timeout int) request {
	body := fmt.Appendf(nil, `{"resource":{"memory":%d,"vCores":%d},"overCommitTimeout":%d}`, int64(size.Memory), size.VCores, timeout)
	return request{method: http.MethodPost, path: nodePath(id) + "/resource", body: body}
}

// awaitApplied reads the node back, because the POST only queues an event: its
// reply can show the old size, and is 200 even when the handler fails.
func (rm *ResourceManager) awaitApplied(ctx context.Context, id string, size wire.Size) (Node, error) {
	var reported wire.Size
	for range rm.readBacks(ctx) {
		node, available, err := readNode(ctx, rm.do, id)
		if err == nil {
			err = node.Resizable()
		}
		if err != nil {
			return Node{}, fmt.Errorf("read it back: %w", err)
		}
		// The node's record changes first and the scheduler after it. Only running
		// nodes are in the scheduler.
		if node.Capacity == size && (node.State != Running || node.Allocated.Plus(available) == size) {
			return node, nil
		}
		reported = node.Capacity
	}
	if ctx.Err() != nil {
		return Node{}, fmt.Errorf("%w: %w", ErrNotApplied, ctx.Err())
	}
	return Node{}, fmt.Errorf("%w after %v, and reports %v; see the ResourceManager's log, and look for another writer",
		ErrNotApplied, rm.applyTimeout, reported)
}

// readBacks yields at once, and then after ever longer pauses, until applyTimeout has passed or the context ends.
func (rm *ResourceManager) readBacks(ctx context.Context) func(yield func() bool) {
	return func(yield func() bool) {
		deadline := time.Now().Add(rm.applyTimeout)
		for pause := firstReadBack; yield() && time.Now().Before(deadline); pause *= 2 {
			if !loop.Sleep(ctx, min(pause, time.Until(deadline))) {
				return
			}
		}
	}
}
