package main

import (
	"io"
	"net"
	"time"

	"conan"
	"github.com/hashicorp/raft"
)

// raftPrefix starts every Raft connection, as in rqlite.
const raftPrefix = 1

type hostAddress string

func (a hostAddress) Network() string { return "tcp" }
func (a hostAddress) String() string  { return string(a) }

// prefixedStream is a raft.StreamLayer whose connections start with raftPrefix.
type prefixedStream struct {
	net.Listener
	advertised hostAddress
}

func listenPrefixed(host string) (*prefixedStream, error) {
	listener, err := net.Listen("tcp", raftPort)
	return &prefixedStream{listener, hostAddress(host + raftPort)}, err
}

func (s *prefixedStream) Addr() net.Addr { return s.advertised }

func (s *prefixedStream) Accept() (net.Conn, error) {
	conn, err := s.Listener.Accept()
	return &acceptedConn{Conn: conn}, err
}

func (s *prefixedStream) Dial(address raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	conn, err := net.DialTimeout("tcp", string(address), timeout)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write([]byte{raftPrefix}); err != nil {
		conn.Close()
		return nil, err
	}
	conan.Point("peer-dialled")
	return conn, nil
}

// acceptedConn skips the prefix at its first read, so that a silent dialer cannot hold up Accept.
type acceptedConn struct {
	net.Conn
	pastPrefix bool
}

func (c *acceptedConn) Read(buffer []byte) (int, error) {
	if !c.pastPrefix {
		if _, err := io.CopyN(io.Discard, c.Conn, 1); err != nil {
			return 0, err
		}
		c.pastPrefix = true
	}
	return c.Conn.Read(buffer)
}
