package main

import (
	"context"
	"net"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

// runOverGrpc sends each message as a call of its own, as many services on this library do.
func runOverGrpc(node raft.Node, storage *raft.MemoryStorage, addresses []string, port string) {
	var peers []*grpc.ClientConn
	for _, address := range addresses {
		peer, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()))
		must(err)
		peers = append(peers, peer)
	}
	go drive(node, storage, func(messages []*raftpb.Message) {
		for _, message := range messages {
			go func() {
				ctx, cancel := context.WithTimeout(context.Background(), time.Second)
				defer cancel()
				// Raft sends again what is lost.
				_ = peers[message.GetTo()-1].Invoke(ctx, "/peers.Mail/Deliver", message, &emptypb.Empty{})
			}()
		}
	})

	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, call grpc.ServerStream) error {
		var message raftpb.Message
		if err := call.RecvMsg(&message); err != nil {
			return err
		}
		if err := node.Step(call.Context(), &message); err != nil {
			return err
		}
		return call.SendMsg(&emptypb.Empty{})
	}))
	listener, err := net.Listen("tcp", ":"+port)
	must(err)
	must(server.Serve(listener))
}
