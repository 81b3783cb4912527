// Package tinynode makes a node for the guard to work on: a real memory cgroup with real
// processes, laid out as YARN would, but without YARN. It needs Linux, and nothing else
// that is installed, so it also works in a bare virtual machine.
package tinynode
