package conan

import (
	"bytes"
	"net"
	"testing"
	"time"
)

const name = "became-leader"

// BenchmarkPoint fails if a point is lost, since dropping one would be cheaper than sending it.
func BenchmarkPoint(b *testing.B) {
	monitor, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		b.Fatal(err)
	}
	defer monitor.Close()
	queue = open(monitor.LocalAddr().String())

	// From the first call until the last point has arrived.
	b.Run("busy", func(b *testing.B) {
		for i := 1; i <= b.N; i++ {
			Point(name)
			if i%mostQueued == 0 {
				await(b, monitor, mostQueued)
			}
		}
		await(b, monitor, b.N%mostQueued)
	})

	// The call alone, in a program that was asleep.
	b.Run("idle", func(b *testing.B) {
		var inCalls time.Duration
		for i := 0; i < b.N; i++ {
			began := time.Now()
			Point(name)
			inCalls += time.Since(began)
			await(b, monitor, 1)
		}
		b.ReportMetric(float64(inCalls)/float64(b.N), "ns/op")
	})

	queue = nil
	b.Run("unset", func(b *testing.B) {
		for i := 0; i < b.N; i++ {
			Point(name)
		}
	})
}

func await(b *testing.B, monitor net.Conn, points int) {
	datagram := make([]byte, 2*fullDatagramBytes)
	_ = monitor.SetReadDeadline(time.Now().Add(10 * time.Second))
	for points > 0 {
		size, err := monitor.Read(datagram)
		if err != nil {
			b.Fatalf("%d points were lost: %v", points, err)
		}
		points -= bytes.Count(datagram[:size], []byte("\n"))
	}
}
