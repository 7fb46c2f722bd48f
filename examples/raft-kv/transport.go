package main

import (
	"fmt"
	"log"
	"net"
	"os"
	"time"

	raftgrpc "github.com/Jille/raft-grpc-transport"
	"github.com/hashicorp/raft"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
)

const (
	pooledConnections = 5
	peerTimeout       = 10 * time.Second
)

func openTransport(kind string, own raft.ServerAddress) (raft.Transport, error) {
	advertised, err := net.ResolveTCPAddr("tcp", string(own))
	if err != nil {
		return nil, err
	}
	bind := fmt.Sprintf(":%d", advertised.Port)
	switch kind {
	case "tcp":
		return raft.NewTCPTransport(bind, advertised, pooledConnections, peerTimeout, os.Stderr)
	case "grpc":
		return serveGRPC(bind, own)
	}
	return nil, fmt.Errorf("-transport is tcp or grpc, not %q", kind)
}

func serveGRPC(bind string, own raft.ServerAddress) (raft.Transport, error) {
	listener, err := net.Listen("tcp", bind)
	if err != nil {
		return nil, err
	}
	// By default gRPC waits up to two minutes before it dials again, and a member that came back would wait as long.
	redial := backoff.DefaultConfig
	redial.BaseDelay, redial.MaxDelay = 100*time.Millisecond, time.Second
	manager := raftgrpc.New(own, []grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: peerTimeout}),
	})
	server := grpc.NewServer()
	manager.Register(server)
	go func() { log.Fatal(server.Serve(listener)) }()
	return manager.Transport(), nil
}
