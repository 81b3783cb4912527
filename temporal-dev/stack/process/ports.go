package process

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"strconv"
	"sync"

	"github.com/prometheus/procfs"
)

// claims keeps a socket open for each port that FreePort has returned, bound yet or not.
var claims sync.Map

// FreePort returns a loopback TCP port that nothing listens on. It lies outside the
// range from which the kernel picks, so no outgoing connection takes it while its
// server is down, and it is never returned twice, here or in another process.
func FreePort() (int, error) {
	const lowest, highest, attempts = 10000, 65535, 1000
	ephemeralFrom, ephemeralTo := ephemeralRange()
	for range attempts {
		port := lowest + 2*rand.IntN((highest-lowest)/2)
		if ephemeralFrom <= port && port <= ephemeralTo {
			continue
		}
		// The ports are even. Whoever has the next UDP port has claimed one.
		claim, err := new(net.ListenConfig).ListenPacket(context.Background(), "udp", "127.0.0.1:"+strconv.Itoa(port+1))
		if err != nil {
			continue
		}
		claims.Store(port, claim)
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("found no free port above %d and outside %d-%d; narrow net.ipv4.ip_local_port_range",
		lowest, ephemeralFrom, ephemeralTo)
}

// FreePorts returns n different ports, each as FreePort does.
func FreePorts(n int) ([]int, error) {
	ports := make([]int, n)
	for i := range ports {
		var err error
		if ports[i], err = FreePort(); err != nil {
			return nil, err
		}
	}
	return ports, nil
}

func ephemeralRange() (from, to int) {
	text, _ := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range") // Without the file, Sscan fails.
	if _, err := fmt.Sscan(string(text), &from, &to); err != nil {
		return 32768, 65535 // covers the defaults of Linux and macOS
	}
	return from, to
}

// Listeners returns the TCP addresses on which a process listens. It needs Linux.
func Listeners(pid int) ([]netip.AddrPort, error) {
	const listenState = 0x0A
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return nil, err
	}
	proc, err := fs.Proc(pid)
	if err != nil {
		return nil, err
	}
	targets, err := proc.FileDescriptorTargets()
	if err != nil {
		return nil, err
	}
	open := map[string]bool{}
	for _, target := range targets {
		open[target] = true
	}
	sockets, err := fs.NetTCP() //nolint:staticcheck // Netlink would be faster, which does not matter here.
	if err != nil {
		return nil, err
	}
	v6, _ := fs.NetTCP6() //nolint:staticcheck // As above. The file is absent where IPv6 is off.

	var addresses []netip.AddrPort
	for _, socket := range append(sockets, v6...) {
		if socket.St == listenState && open[fmt.Sprintf("socket:[%d]", socket.Inode)] {
			ip, _ := netip.AddrFromSlice(socket.LocalAddr)
			addresses = append(addresses, netip.AddrPortFrom(ip.Unmap(), uint16(socket.LocalPort)))
		}
	}
	return addresses, nil
}
