// Command raft-kv is a small replicated key-value store on hashicorp/raft, for trying conan-proxy on.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"conan"
	"github.com/hashicorp/raft"
	boltdb "github.com/hashicorp/raft-boltdb/v2"
)

const (
	defaultRaftPort = "7000"
	httpAddress     = ":8080"
)

var (
	name       = flag.String("name", "", "this member's host name")
	members    = flag.String("members", "", "HOST or HOST:PORT for every member, with commas between")
	data       = flag.String("data", "/data", "the folder for the log and snapshots")
	timeout    = flag.Duration("timeout", 500*time.Millisecond, "the heartbeat and election timeout")
	logEntries = flag.Uint64("log-entries", 8192, "the entries between two snapshots, and those kept after one")
	transport  = flag.String("transport", "tcp", "how the members talk: tcp or grpc")
	bug        = flag.String("bug", "", "a bug to plant: "+strings.Join(bugs, " or "))
)

func main() {
	flag.Parse()
	if *bug != "" && !slices.Contains(bugs, *bug) {
		log.Fatalf("-bug is %s, not %q", strings.Join(bugs, " or "), *bug)
	}
	state := &store{values: map[string]string{}}
	node, err := startRaft(state)
	if err != nil {
		log.Fatal(err)
	}
	conan.Point("member-started")
	log.Fatal(http.ListenAndServe(httpAddress, api{node, state}.routes()))
}

func founders() (servers []raft.Server) {
	for member := range strings.SplitSeq(*members, ",") {
		host, port, hasPort := strings.Cut(member, ":")
		if !hasPort {
			port = defaultRaftPort
		}
		servers = append(servers, raft.Server{ID: raft.ServerID(host), Address: raft.ServerAddress(host + ":" + port)})
	}
	return servers
}

func startRaft(state *store) (*raft.Raft, error) {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(*name)
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = *timeout, *timeout, *timeout
	config.SnapshotThreshold, config.TrailingLogs, config.SnapshotInterval = *logEntries, *logEntries, *timeout
	config.LogLevel = "INFO"

	servers := founders()
	own := slices.IndexFunc(servers, func(server raft.Server) bool { return server.ID == config.LocalID })
	if own < 0 {
		return nil, fmt.Errorf("-name %q is not among -members", *name)
	}
	snapshots, err := raft.NewFileSnapshotStore(*data, 1, os.Stderr)
	if err != nil {
		return nil, err
	}
	logs, err := boltdb.NewBoltStore(filepath.Join(*data, "raft.db"))
	if err != nil {
		return nil, err
	}
	peers, err := openTransport(*transport, servers[own].Address)
	if err != nil {
		return nil, err
	}
	// A member that joins a running cluster must not found one: it waits until the leader calls.
	if os.Getenv("RAFT_KV_JOINS") == "" {
		err = raft.BootstrapCluster(config, logs, logs, snapshots, peers, raft.Configuration{Servers: servers})
		if err != nil && !errors.Is(err, raft.ErrCantBootstrap) {
			return nil, err
		}
	}
	return raft.NewRaft(config, state, logs, logs, snapshots, peers)
}
