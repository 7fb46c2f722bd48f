package main

import (
	"net"
	"time"

	"github.com/hashicorp/raft"
)

const raftPort = ":7000"

func addressOf(member string) raft.ServerAddress { return raft.ServerAddress(member + raftPort) }

// stream is a raft.StreamLayer whose connections start with the byte 1, as in rqlite.
type stream struct{ net.Listener }

func listen() stream {
	listener, err := net.Listen("tcp", raftPort)
	must(err)
	return stream{listener}
}

// Accept waits for the first byte. If that never comes, the transport's own read fails too.
func (s stream) Accept() (net.Conn, error) {
	conn, err := s.Listener.Accept()
	if err == nil {
		_, _ = conn.Read(make([]byte, 1))
	}
	return conn, err
}

func (stream) Dial(address raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout("tcp", string(address), timeout)
	if err == nil {
		_, err = conn.Write([]byte{1})
	}
	return conn, err
}
