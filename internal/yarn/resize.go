package yarn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// neverKill is the overCommitTimeout of every Resize: 24.8 days, in milliseconds.
// YARN reads a missing timeout as 0, which kills at once, and -1 leaves in force
// a deadline that anyone else has set.
const neverKill = math.MaxInt32

// A resize usually lands within milliseconds, but waits its turn on a busy scheduler.
const (
	firstReadBack  = 10 * time.Millisecond
	landingTimeout = 10 * time.Second
)

// ErrNotLanded means that YARN accepted a resize but does not show it. It may yet.
var ErrNotLanded = errors.New("YARN accepted the size but has not applied it")

// Resize sets a node's capacity without killing anything, waits until the
// scheduler has it, and returns the node as it then is. It is safe to repeat.
//
// It changes nothing on a node that is not Resizable. The caller keeps size at or
// above Scheduler.Minimum: a smaller node exits when the ResourceManager next restarts.
func (rm *ResourceManager) Resize(ctx context.Context, id string, size wire.Size) (Node, error) {
	node, err := rm.resize(ctx, id, size)
	if err != nil {
		return Node{}, fmt.Errorf("resize %s to %v: %w", id, size, err)
	}
	return node, nil
}

func (rm *ResourceManager) resize(ctx context.Context, id string, size wire.Size) (Node, error) {
	if _, err := checkResize(ctx, rm.do, id, size); err != nil {
		return Node{}, err
	}
	// Post even the size that the node has: an earlier resize may still be queued.
	if _, err := rm.do(ctx, resizeRequest(id, size, neverKill)); err != nil {
		return Node{}, err
	}
	return rm.awaitLanding(ctx, id, size)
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

// awaitLanding reads the node back, because the POST only queues an event: its
// reply can show the old size, and is 200 even when the handler fails.
func (rm *ResourceManager) awaitLanding(ctx context.Context, id string, size wire.Size) (Node, error) {
	deadline := time.Now().Add(rm.landingTimeout)
	for pause := firstReadBack; ; pause *= 2 {
		node, reply, err := readNode(ctx, rm.do, id)
		if err == nil {
			err = node.Resizable()
		}
		if err != nil {
			return Node{}, fmt.Errorf("read it back: %w", err)
		}
		// The node's record changes first and the scheduler after it. Only running
		// nodes are in the scheduler.
		if node.Capacity == size && (node.State != Running || node.Allocated.Plus(reply.available()) == size) {
			return node, nil
		}
		left := time.Until(deadline)
		if left <= 0 {
			return Node{}, fmt.Errorf("%w after %v, and reports %v; see the ResourceManager's log, and look for another writer",
				ErrNotLanded, rm.landingTimeout, node.Capacity)
		}
		select {
		case <-ctx.Done():
			return Node{}, fmt.Errorf("%w: %w", ErrNotLanded, ctx.Err())
		case <-time.After(min(pause, left)):
		}
	}
}
