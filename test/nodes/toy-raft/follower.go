package main

import (
	"encoding/json"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/hashicorp/raft"
)

func (n *node) answerPeers() {
	for call := range n.transport.Consumer() {
		go func() { call.Respond(n.answer(call)) }()
	}
}

func (n *node) answer(call raft.RPC) (any, error) {
	n.Lock()
	defer n.Unlock()
	switch request := call.Command.(type) {
	case *raft.RequestVoteRequest:
		granted := n.vote(request)
		return &raft.RequestVoteResponse{Term: n.term, Granted: granted}, nil
	case *raft.AppendEntriesRequest:
		accepted := n.append(request)
		// The reply has no field for this wish, so it borrows one that the toy has no other use for.
		wantsSnapshots := *keepsSnapshotting && n.hasRestarted
		return &raft.AppendEntriesResponse{Term: n.term, Success: accepted, NoRetryBackoff: wantsSnapshots}, nil
	case *raft.InstallSnapshotRequest:
		var body []byte
		n.unlocked(func() { body, _ = io.ReadAll(call.Reader) })
		whole := raft.AppendEntriesRequest{Term: request.Term}
		accepted := json.Unmarshal(body, &whole.Entries) == nil && n.append(&whole)
		return &raft.InstallSnapshotResponse{Term: n.term, Success: accepted}, nil
	default:
		return nil, raft.ErrUnsupportedProtocol
	}
}

func (n *node) append(request *raft.AppendEntriesRequest) bool {
	n.observe(request.Term)
	if request.Term < n.term && !*obeysOldLeaders {
		return false
	}
	if n.role == raft.Candidate {
		n.role = raft.Follower
	}
	n.resetTimer()
	if !n.has(request.PrevLogEntry, request.PrevLogTerm) || *rejectsHalf && n.hasRestarted && rand.N(2) == 0 {
		return false
	}
	isNew := func(entry *raft.Log) bool { return !n.has(entry.Index, entry.Term) }
	if first := slices.IndexFunc(request.Entries, isNew); first >= 0 {
		n.save(n.term, n.votedFor, request.Entries[first:]...)
	}
	if commit := min(request.LeaderCommitIndex, request.PrevLogEntry+uint64(len(request.Entries))); commit > n.commit {
		n.commitThrough(commit)
	}
	return true
}
