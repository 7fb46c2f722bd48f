// Command toy-raft is a small Raft with a switch for each of nine defects, to show that the oracles find them.
// Only its transport is hashicorp/raft's, so that it speaks a real wire format. Its client API is raft-kv's.
package main

import (
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/raft"
)

const (
	electionTimeout      = 300 * time.Millisecond
	heartbeatInterval    = 20 * time.Millisecond
	housekeepingInterval = 100 * time.Millisecond
	requestTimeout       = 5 * time.Second
	headStart            = 10 * time.Second
	raftPort             = ":7000"
	snapshotLag          = 100
)

// Each is off unless given, and is read in one place. The last three need a restart to set them off, because unrest
// that a round without faults shows too is put down to the machine.
var (
	countsItselfTwice = flag.Bool("counts-itself-twice", false, "a candidate's own vote counts double")
	grantsAll         = flag.Bool("grants-all", false, "a voter grants whoever asks in its term")
	obeysOldLeaders   = flag.Bool("obeys-old-leaders", false, "a follower does not check an append's term")
	omitsCommit       = flag.Bool("omits-commit", false, "an append with no entries has a commit index of 0")
	stampsOnSend      = flag.Bool("stamps-on-send", false, "an entry gets the time at which it is sent")
	commitsAlone      = flag.Bool("commits-alone", false, "a leader waits for no quorum")
	neverRests        = flag.Bool("never-rests", false, "a restarted node stands again and again, whoever leads")
	rejectsHalf       = flag.Bool("rejects-half", false, "a restarted node rejects half of all appends")
	keepsSnapshotting = flag.Bool("keeps-snapshotting", false, "a restarted node asks for all entries by snapshot")
)

func main() {
	name := flag.String("name", "", "this member's host name")
	members := flag.String("members", "", "the host names of all members, with commas between")
	flag.Parse()

	n := &node{
		name:      *name,
		peers:     slices.DeleteFunc(strings.Split(*members, ","), func(member string) bool { return member == *name }),
		transport: listen(*name),
		storage:   openStorage("/data"),
		values:    map[string]string{},
		waiting:   map[uint64]chan any{},
	}
	n.hasRestarted = n.term > 0
	n.resetTimer()
	// The first member gets a head start, so that a defect does not spoil the first election.
	if !n.hasRestarted && !strings.HasPrefix(*members, *name+",") {
		n.deadline = n.deadline.Add(headStart)
	}
	go n.answerPeers()
	go n.watchTimer()
	log.Fatal(http.ListenAndServe(":8080", n.routes()))
}

func addressOf(member string) raft.ServerAddress { return raft.ServerAddress(member + raftPort) }

func listen(name string) *raft.NetworkTransport {
	advertised, err := net.ResolveTCPAddr("tcp", name+raftPort)
	must(err)
	transport, err := raft.NewTCPTransport(raftPort, advertised, 1, requestTimeout, os.Stderr)
	must(err)
	return transport
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
