package main

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

type node struct {
	name         string
	peers        []string
	transport    *raft.NetworkTransport
	hasRestarted bool

	// The mutex guards all below.
	sync.Mutex
	storage
	role      raft.RaftState
	deadline  time.Time
	stoodAt   time.Time
	hasAnswer bool
	commit    uint64
	applied   uint64
	values    map[string]string
	// While it leads: its followers, and its clients by the index of their entry.
	followers []*follower
	waiting   map[uint64]chan any
}

func (n *node) resetTimer() {
	n.deadline = time.Now().Add(electionTimeout + rand.N(electionTimeout))
}

func (n *node) isQuorum(members int) bool { return 2*members > len(n.peers)+1 }

func (n *node) leads(term uint64) bool { return n.role == raft.Leader && n.term == term }

// observe makes the node a follower if another has a later term.
func (n *node) observe(term uint64) {
	if term <= n.term {
		return
	}
	if n.role == raft.Leader {
		n.resetTimer()
	}
	n.save(term, "")
	n.role = raft.Follower
	clear(n.waiting)
}

// watchTimer lets a candidate wait for one answer before it tries again, so a delay can make two stand in one term.
func (n *node) watchTimer() {
	for range time.Tick(heartbeatInterval) {
		n.Lock()
		mayStand := n.role == raft.Follower || n.role == raft.Candidate && n.hasAnswer
		if mayStand && time.Now().After(n.deadline) || *neverRests && n.hasRestarted && time.Since(n.stoodAt) > 2*electionTimeout {
			n.stand()
		}
		n.Unlock()
	}
}

func (n *node) stand() {
	n.save(n.term+1, n.name)
	n.role, n.stoodAt, n.hasAnswer = raft.Candidate, time.Now(), false
	n.resetTimer()
	request := raft.RequestVoteRequest{
		Term: n.term, Candidate: []byte(n.name), LastLogIndex: n.last().Index, LastLogTerm: n.last().Term,
	}
	votes := 0
	count := func() {
		votes++
		if n.role == raft.Candidate && n.term == request.Term && n.isQuorum(votes) {
			n.lead()
		}
	}
	count()
	if *countsItselfTwice {
		count()
	}
	for _, peer := range n.peers {
		go func() {
			var reply raft.RequestVoteResponse
			err := n.transport.RequestVote("", addressOf(peer), &request, &reply)
			n.Lock()
			defer n.Unlock()
			n.hasAnswer = n.hasAnswer || n.term == request.Term
			n.observe(reply.Term)
			if err == nil && reply.Granted {
				count()
			}
		}()
	}
}

func (n *node) vote(request *raft.RequestVoteRequest) bool {
	n.observe(request.Term)
	candidate, last := string(request.Candidate), n.last()
	isFree := n.votedFor == "" || n.votedFor == candidate
	isUpToDate := request.LastLogTerm > last.Term || request.LastLogTerm == last.Term && request.LastLogIndex >= last.Index
	if request.Term < n.term || !(isFree && isUpToDate || *grantsAll) {
		return false
	}
	n.save(n.term, candidate)
	n.resetTimer()
	return true
}
