package main

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft"
)

// storage is what outlives a restart. It is a journal of changes, and is never compacted.
type storage struct {
	term     uint64
	votedFor string
	// log[0] stands before the first entry.
	log     []*raft.Log
	journal *json.Encoder
}

type change struct {
	Term     uint64
	VotedFor string
	// Entries replace the log from their first index on.
	Entries []*raft.Log
}

func openStorage(folder string) storage {
	must(os.MkdirAll(folder, 0o755))
	file, err := os.OpenFile(filepath.Join(folder, "journal"), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o644)
	must(err)
	s := storage{log: []*raft.Log{{}}, journal: json.NewEncoder(file)}
	for changes := json.NewDecoder(file); changes.More(); {
		var c change
		must(changes.Decode(&c))
		s.take(c)
	}
	return s
}

func (s *storage) save(term uint64, votedFor string, entries ...*raft.Log) {
	c := change{term, votedFor, entries}
	must(s.journal.Encode(c))
	s.take(c)
}

func (s *storage) take(c change) {
	s.term, s.votedFor = c.Term, c.VotedFor
	if len(c.Entries) > 0 {
		s.log = append(s.log[:c.Entries[0].Index], c.Entries...)
	}
}

func (s *storage) last() *raft.Log { return s.log[len(s.log)-1] }

func (s *storage) has(index, term uint64) bool {
	return index <= s.last().Index && s.log[index].Term == term
}
