// Command rafthttp-node is a service that is not etcd, but uses etcd's Raft library over its rafthttp transport, or gRPC.
// It keeps its log in memory, and only elects leaders.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"strings"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/etcdserver/api/rafthttp"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v2stats"
	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
)

const tick = 50 * time.Millisecond

// receiver hands the transport's messages to the node.
type receiver struct{ raft.Node }

func (r receiver) Process(ctx context.Context, m *raftpb.Message) error { return r.Step(ctx, m) }
func (receiver) IsIDRemoved(uint64) bool                                { return false }

func main() {
	id := flag.Uint64("id", 1, "this member's place in -members, from 1")
	members := flag.String("members", "", "HOST:PORT for every member, with commas between")
	overGrpc := flag.Bool("grpc", false, "use gRPC in place of rafthttp")
	flag.Parse()

	addresses := strings.Split(*members, ",")
	var founders []raft.Peer
	for index := range addresses {
		founders = append(founders, raft.Peer{ID: uint64(index + 1)})
	}
	storage := raft.NewMemoryStorage()
	config := &raft.Config{ID: *id, ElectionTick: 10, HeartbeatTick: 1, Storage: storage, MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 16}
	node := raft.StartNode(config, founders)
	_, port, _ := strings.Cut(addresses[*id-1], ":")
	if *overGrpc {
		runOverGrpc(node, storage, addresses, port)
		return
	}

	transport := &rafthttp.Transport{
		Logger:      zap.NewNop(),
		ID:          types.ID(*id),
		ClusterID:   1,
		Raft:        receiver{node},
		ServerStats: v2stats.NewServerStats("", ""),
		LeaderStats: v2stats.NewLeaderStats(zap.NewNop(), ""),
	}
	must(transport.Start())
	for index, founder := range founders {
		if founder.ID != *id {
			transport.AddPeer(types.ID(founder.ID), []string{"http://" + addresses[index]})
		}
	}
	go drive(node, storage, transport.Send)
	must(http.ListenAndServe(":"+port, transport.Handler()))
}

func drive(node raft.Node, storage *raft.MemoryStorage, send func([]*raftpb.Message)) {
	ticks := time.Tick(tick)
	for {
		select {
		case <-ticks:
			node.Tick()
		case ready := <-node.Ready():
			must(storage.Append(ready.Entries))
			send(ready.Messages)
			node.Advance()
		}
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
