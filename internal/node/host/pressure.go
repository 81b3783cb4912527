package host

import (
	"bytes"
	"strconv"

	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
)

// pressureFiles hold a node's pressure stalls. They are empty if it has none.
type pressureFiles struct{ cpu, memory, io string }

func (n *Node) pressureFiles() pressureFiles {
	switch {
	case n.env.Scope == scopeHost:
		return pressureFiles{n.proc.file("pressure/cpu"), n.proc.file("pressure/memory"), n.proc.file("pressure/io")}
	case n.group != nil && n.env.CgroupVersion == 2:
		dir := n.group.dir()
		return pressureFiles{dir + "/cpu.pressure", dir + "/memory.pressure", dir + "/io.pressure"}
	}
	return pressureFiles{}
}

func readStalls(files *reader, paths pressureFiles) *capacitywire.Stalls {
	if paths.memory == "" {
		return nil
	}
	memory, ok := readFullStall(files, paths.memory)
	if !ok {
		return nil
	}
	// Before Linux 5.13 the CPU has no "full" line. For a whole host it is always 0.
	cpu, _ := readFullStall(files, paths.cpu)
	io, _ := readFullStall(files, paths.io)
	return &capacitywire.Stalls{CPU: cpu, Memory: memory, IO: io}
}

func readFullStall(files *reader, path string) (float64, bool) {
	text, err := files.read(path)
	if err != nil {
		return 0, false
	}
	_, text, _ = bytes.Cut(text, []byte("full avg10="))
	percent, ok := firstDecimal(text)
	return min(percent/100, 1), ok
}

func readLoad(files *reader, proc procDir) *float64 {
	text, _ := files.read(proc.file("loadavg"))
	if load, ok := firstDecimal(text); ok {
		return &load
	}
	return nil
}

func firstDecimal(text []byte) (float64, bool) {
	field, _ := cutField(text)
	value, err := strconv.ParseFloat(string(field), 64)
	if sane := err == nil && value >= 0 && value < 1e9; !sane {
		return 0, false
	}
	return value, true
}
