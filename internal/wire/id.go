package wire

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Node names a node for life. YARN's own node id changes at each restart.
type Node struct {
	Cluster string `json:"cluster"`
	Host    string `json:"host"`
}

func (n Node) String() string { return n.Cluster + "/" + n.Host }

// WorkflowID is the id of the node's workflow.
func (n Node) WorkflowID() string { return "node:" + n.Cluster + ":" + n.Host }

// EvictionID is the id of the node's eviction workflow. There is one at a time.
func (n Node) EvictionID() string { return "eviction:" + n.Cluster + ":" + n.Host }

// Queue is the task queue that only the node's agent serves.
func (n Node) Queue() string { return ControlQueue(n.Cluster) + ":" + n.Host }

// Check says what is wrong with the names, if anything.
func (n Node) Check() error {
	if err := CheckName(n.Cluster); err != nil {
		return fmt.Errorf("cluster: %w", err)
	}
	if err := CheckName(n.Host); err != nil {
		return fmt.Errorf("host: %w", err)
	}
	return nil
}

// NodeOf is the inverse of Node.WorkflowID.
func NodeOf(workflowID string) (Node, bool) {
	parts := strings.Split(workflowID, ":")
	if len(parts) != 3 || parts[0] != "node" {
		return Node{}, false
	}
	return Node{Cluster: parts[1], Host: parts[2]}, true
}

// ControlQueue is the task queue of a cluster's workflows and control-plane activities.
func ControlQueue(cluster string) string { return "headroom:" + cluster }

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,252}$`)

// CheckName accepts a name that is safe inside ids, Redis keys and visibility queries.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%q is not a usable name; use letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

// YARNNode says where a node stands in YARN, and which runs of the daemons were seen.
type YARNNode struct {
	NodeID                 string    `json:"node_id"`
	NodeManagerStarted     time.Time `json:"nodemanager_started"`
	ResourceManagerStarted time.Time `json:"resourcemanager_started,omitzero"`
	ResourceManagers       []string  `json:"resourcemanagers,omitempty"`
	// NoDeadline is true if the agent takes it that nobody has given the node an overcommit deadline.
	NoDeadline bool `json:"no_deadline,omitempty"`
}

// SameNodeManager reports whether both describe one run of the NodeManager. With
// a fixed port the id outlives a restart, so the id alone cannot tell.
func (y YARNNode) SameNodeManager(o YARNNode) bool {
	return y.NodeID == o.NodeID && y.NodeManagerStarted.Equal(o.NodeManagerStarted)
}
