// Package conan reports state-change points to conan-proxy.
package conan

import (
	"net"
	"net/netip"
	"os"
	"strings"
	"time"
)

const (
	longestNameBytes = 100
	// With one more name, a datagram of this size still fits in one packet.
	fullDatagramBytes = 1200
	mostQueued        = 4096
	sendInterval      = 5 * time.Millisecond
)

// queue is nil unless the program runs under conan-proxy.
var queue = open(os.Getenv("CONAN_MONITOR"))

// Point reports that the program has reached the named point. It never blocks, and it does nothing outside
// conan-proxy. The report is sent in the background, so it is lost if the program ends at once.
func Point(name string) {
	if queue == nil || len(name) > longestNameBytes || strings.Contains(name, "\n") {
		return
	}
	select {
	case queue <- name:
	default:
	}
}

// open takes only a numeric address, since looking up a name could block.
func open(address string) chan<- string {
	monitor, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil
	}
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(monitor))
	if err != nil {
		return nil
	}
	names := make(chan string, mostQueued)
	go send(names, conn)
	return names
}

// send polls the queue. To send in Point, or even to wake a goroutine from there, would cost it microseconds.
func send(names <-chan string, conn net.Conn) {
	var datagram []byte
	for range time.NewTicker(sendInterval).C {
		for left := len(names); left > 0; left-- {
			datagram = append(append(datagram, <-names...), '\n')
			if left == 1 || len(datagram) >= fullDatagramBytes {
				// The program must not notice whether the monitor is there.
				_, _ = conn.Write(datagram)
				datagram = datagram[:0]
			}
		}
	}
}
