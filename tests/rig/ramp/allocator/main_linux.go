// Command allocator is package ramp's program, on its own and so with next to no memory of its own.
package main

import "github.com/headroom-scheduler/headroom/tests/rig/ramp"

func main() { ramp.Serve() }
