// Command peer loads each of its peers over one gRPC connection, and dies of any message that is lost, doubled, out of
// order or changed. At the end it prints how many were answered.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

const callersForEachPeer = 4

func main() {
	duration := flag.Duration("duration", time.Minute, "for how long to send")
	flag.Parse()
	listener, err := net.Listen("tcp", ":7000")
	must(err)
	server := grpc.NewServer(grpc.UnknownServiceHandler(serve))
	go func() { must(server.Serve(listener)) }()

	end := time.Now().Add(*duration)
	var running sync.WaitGroup
	for _, peer := range flag.Args() {
		plain := grpc.WithTransportCredentials(insecure.NewCredentials())
		connection, err := grpc.NewClient("passthrough:///"+peer+":7000", plain)
		must(err)
		for range callersForEachPeer {
			running.Go(func() { ask(connection, end) })
		}
		running.Go(func() { echo(connection, end) })
		running.Go(func() { upload(connection, end) })
	}
	running.Wait()
	fmt.Printf("done: %d messages, %d bytes, %d cancelled\n", answered.Load(), answeredBytes.Load(), cancelled.Load())
	select {}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
