// Command raft-kv is a small replicated key-value store on hashicorp/raft, for trying conan-proxy on.
package main

import (
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/raft"
	boltdb "github.com/hashicorp/raft-boltdb/v2"
)

const (
	raftPort = ":7000"
	httpPort = ":8000"
)

func main() {
	name := flag.String("name", "", "this member's host name")
	members := flag.String("members", "", "the host names of all members, with commas between")
	data := flag.String("data", "/data", "the folder for the log and snapshots")
	timeout := flag.Duration("timeout", 500*time.Millisecond, "the heartbeat and election timeout")
	flag.Parse()

	state := &store{values: map[string]int64{}}
	node, err := startRaft(*name, strings.Split(*members, ","), *data, *timeout, state)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe(httpPort, routes(node, state)))
}

func startRaft(name string, members []string, data string, timeout time.Duration, state *store) (*raft.Raft, error) {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(name)
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = timeout, timeout, timeout
	config.LogLevel = "INFO"

	snapshots, err := raft.NewFileSnapshotStore(data, 1, os.Stderr)
	if err != nil {
		return nil, err
	}
	logs, err := boltdb.NewBoltStore(filepath.Join(data, "raft.db"))
	if err != nil {
		return nil, err
	}
	stream, err := listenPrefixed(name)
	if err != nil {
		return nil, err
	}
	transport := raft.NewNetworkTransport(stream, 5, 10*time.Second, os.Stderr)

	var founders raft.Configuration
	for _, member := range members {
		founders.Servers = append(founders.Servers, raft.Server{ID: raft.ServerID(member), Address: raft.ServerAddress(member + raftPort)})
	}
	err = raft.BootstrapCluster(config, logs, logs, snapshots, transport, founders)
	if err != nil && !errors.Is(err, raft.ErrCantBootstrap) {
		return nil, err
	}
	return raft.NewRaft(config, state, logs, logs, snapshots, transport)
}
