package main

import (
	"context"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	lostAfter   = 30 * time.Second
	mostInEcho  = 32
	uploadParts = 10
)

var answered, answeredBytes, cancelled atomic.Int64

func count(messages int64, message *wrapperspb.BytesValue) {
	answered.Add(messages)
	answeredBytes.Add(messages * int64(len(message.Value)))
}

func open(ctx context.Context, connection *grpc.ClientConn, method string) grpc.ClientStream {
	kind := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
	stream, err := connection.NewStream(ctx, kind, "/Soak/"+method, grpc.WaitForReady(true))
	must(err)
	return stream
}

func ask(connection *grpc.ClientConn, end time.Time) {
	sent := newSeries()
	got := *sent
	for time.Now().Before(end) {
		ctx, cancel := context.WithTimeout(context.Background(), lostAfter)
		var answer wrapperspb.BytesValue
		must(connection.Invoke(ctx, "/Soak/Ask", sent.next(), &answer, grpc.WaitForReady(sent.count == 1)))
		cancel()
		got.expect(&answer)
		count(2, &answer)
	}
}

// echo keeps one stream open throughout.
func echo(connection *grpc.ClientConn, end time.Time) {
	ctx, cancel := context.WithDeadline(context.Background(), end.Add(lostAfter))
	defer cancel()
	stream, sent := open(ctx, connection, "Echo"), newSeries()
	got, room := *sent, make(chan struct{}, mostInEcho)
	go func() {
		for time.Now().Before(end) {
			room <- struct{}{}
			must(stream.SendMsg(sent.next()))
		}
		must(stream.CloseSend())
	}()
	for {
		var answer wrapperspb.BytesValue
		err := stream.RecvMsg(&answer)
		if errors.Is(err, io.EOF) && len(room) == 0 {
			return
		}
		must(err)
		got.expect(&answer)
		count(2, &answer)
		<-room
	}
}

// upload sends short streams, and cancels half of them midway. Those must not look whole to their receiver.
func upload(connection *grpc.ClientConn, end time.Time) {
	for time.Now().Before(end) {
		ctx, cancel := context.WithTimeout(context.Background(), lostAfter)
		stream, sent := open(ctx, connection, "Upload"), newSeries()
		for range uploadParts - 1 {
			must(stream.SendMsg(sent.next()))
		}
		if rand.IntN(2) == 0 {
			last := sent.next()
			must(stream.SendMsg(last))
			must(stream.CloseSend())
			must(stream.RecvMsg(last))
			answered.Add(uploadParts + 1)
		} else {
			time.Sleep(time.Duration(rand.IntN(5000)) * time.Microsecond)
			cancelled.Add(1)
		}
		cancel()
	}
}

// askers holds the series of each caller of Ask, which runs on through many calls.
var askers sync.Map

func serve(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	var got *series
	var message wrapperspb.BytesValue
	for {
		switch err := stream.RecvMsg(&message); {
		case errors.Is(err, io.EOF) && method == "/Soak/Upload":
			if got == nil || got.count != uploadParts {
				log.Fatal("a cancelled stream looked whole")
			}
			return stream.SendMsg(&message)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		if got == nil {
			got = &series{id: idOf(&message)}
		}
		if method == "/Soak/Ask" {
			known, _ := askers.LoadOrStore(got.id, got)
			got = known.(*series)
		}
		got.expect(&message)
		if method != "/Soak/Upload" {
			must(stream.SendMsg(&message))
		}
	}
}
