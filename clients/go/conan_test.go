package conan

import (
	"bytes"
	"net"
	"sort"
	"testing"
	"time"
)

const name = "became-leader"

// listen points the client at a socket, and returns a function that waits until so many points have arrived there.
func listen(b *testing.B) func(points int) {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		b.Fatal(err)
	}
	queue = open(conn.LocalAddr().String())
	b.Cleanup(func() {
		close(queue)
		queue = nil
		conn.Close()
	})
	datagram := make([]byte, 2*fullDatagramBytes)
	b.ResetTimer()
	return func(points int) {
		_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
		for points > 0 {
			size, err := conn.Read(datagram)
			if err != nil {
				b.Fatalf("%d points were lost: %v", points, err)
			}
			points -= bytes.Count(datagram[:size], []byte("\n"))
		}
	}
}

// BenchmarkBursts counts the sending and receiving too, and fails if a point is lost.
func BenchmarkBursts(b *testing.B) {
	const burst = 100
	await := listen(b)
	for i := 1; i <= b.N; i++ {
		Point(name)
		if i%burst == 0 {
			await(burst)
		}
	}
	await(b.N % burst)
}

// BenchmarkAlone times the dearest call: one in an idle program, which has to wake the sender and a thread for it.
func BenchmarkAlone(b *testing.B) {
	await := listen(b)
	calls := make([]time.Duration, b.N)
	var total time.Duration
	for i := range calls {
		time.Sleep(time.Millisecond)
		began := time.Now()
		Point(name)
		calls[i] = time.Since(began)
		total += calls[i]
		await(1)
	}
	sort.Slice(calls, func(i, j int) bool { return calls[i] < calls[j] })
	b.ReportMetric(float64(total)/float64(b.N), "ns/op")
	b.ReportMetric(float64(calls[b.N/2]), "median-ns/op")
}

func BenchmarkOutsideTheProxy(b *testing.B) {
	for i := 0; i < b.N; i++ {
		Point(name)
	}
}
