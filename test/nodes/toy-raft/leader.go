package main

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"github.com/hashicorp/raft"
)

// follower is what the leader knows of one peer.
type follower struct {
	address        raft.ServerAddress
	next, match    uint64
	wantsSnapshots bool
	wake           chan struct{}
}

func (n *node) lead() {
	n.role, n.followers = raft.Leader, nil
	for _, peer := range n.peers {
		f := &follower{address: addressOf(peer), next: n.last().Index + 1, wake: make(chan struct{}, 1)}
		n.followers = append(n.followers, f)
		go n.replicate(f, n.term)
	}
	go n.keepHouse(n.term)
}

// keepHouse appends entries that no client asked for, which a quiet cluster may do.
func (n *node) keepHouse(term uint64) {
	n.Lock()
	defer n.Unlock()
	for n.leads(term) {
		n.propose(command{F: "read"})
		n.unlocked(func() { time.Sleep(housekeepingInterval) })
	}
}

// propose returns the channel on which the result comes, if the command is applied while this node leads.
func (n *node) propose(c command) <-chan any {
	entry := &raft.Log{Index: n.last().Index + 1, Term: n.term, Data: c.stamped()}
	n.save(n.term, n.votedFor, entry)
	result := make(chan any, 1)
	n.waiting[entry.Index] = result
	if *commitsAlone {
		n.commitThrough(entry.Index)
	}
	for _, f := range n.followers {
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
	return result
}

func (n *node) replicate(f *follower, term uint64) {
	n.Lock()
	defer n.Unlock()
	for n.leads(term) {
		last, send := n.last().Index, n.sendAppend
		if lag := last + 1 - f.next; lag > snapshotLag || f.wantsSnapshots && lag > 0 {
			send = n.sendSnapshot
		}
		replyTerm, accepted, err := send(f)
		n.observe(replyTerm)
		switch {
		case err != nil || !n.leads(term):
			// The next turn tries again.
		case accepted:
			f.next, f.match = last+1, last
			n.acknowledged(last)
		default:
			f.next = max(f.next/2, f.match, 1)
		}
		n.unlocked(func() {
			select {
			case <-f.wake:
			case <-time.After(heartbeatInterval):
			}
		})
	}
}

func (n *node) acknowledged(index uint64) {
	holders := 1
	for _, f := range n.followers {
		if f.match >= index {
			holders++
		}
	}
	if n.isQuorum(holders) && n.has(index, n.term) && index > n.commit {
		n.commitThrough(index)
	}
}

func (n *node) sendAppend(f *follower) (term uint64, accepted bool, err error) {
	request := raft.AppendEntriesRequest{
		Term: n.term, Leader: []byte(n.name), LeaderCommitIndex: n.commit,
		PrevLogEntry: f.next - 1, PrevLogTerm: n.log[f.next-1].Term, Entries: slices.Clone(n.log[f.next:]),
	}
	if *omitsCommit && len(request.Entries) == 0 {
		request.LeaderCommitIndex = 0
	}
	if *stampsOnSend {
		for i, entry := range request.Entries {
			request.Entries[i] = &raft.Log{Index: entry.Index, Term: entry.Term, Data: commandIn(entry).stamped()}
		}
	}
	var reply raft.AppendEntriesResponse
	n.unlocked(func() { err = n.transport.AppendEntries("", f.address, &request, &reply) })
	f.wantsSnapshots = reply.NoRetryBackoff
	return reply.Term, reply.Success, err
}

// sendSnapshot sends the whole log, since it is never compacted.
func (n *node) sendSnapshot(f *follower) (term uint64, accepted bool, err error) {
	body, err := json.Marshal(n.log[1:])
	must(err)
	request := raft.InstallSnapshotRequest{
		Term: n.term, Leader: []byte(n.name), LastLogIndex: n.last().Index, LastLogTerm: n.last().Term, Size: int64(len(body)),
	}
	var reply raft.InstallSnapshotResponse
	n.unlocked(func() { err = n.transport.InstallSnapshot("", f.address, &request, &reply, bytes.NewReader(body)) })
	return reply.Term, reply.Success, err
}

func (n *node) unlocked(wait func()) {
	n.Unlock()
	defer n.Lock()
	wait()
}
