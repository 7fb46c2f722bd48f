package main

import (
	"encoding/json"
	"io"
	"strings"
	"sync"

	"conan"
	"github.com/hashicorp/raft"
)

// command is one log entry. Reads go through the log too, which makes them linearizable.
type command struct {
	F        string `json:"f"`
	Key      string `json:"key"`
	Value    int64  `json:"value"`
	Expected *int64 `json:"expected"`
}

// store is the replicated state machine.
type store struct {
	mutex  sync.Mutex
	values map[string]int64
}

func (s *store) Apply(entry *raft.Log) any {
	var c command
	if err := json.Unmarshal(entry.Data, &c); err != nil {
		panic(err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	current, exists := s.values[c.Key]
	switch {
	case c.F == "read" && exists:
		return current
	case c.F == "read":
		return nil
	case c.F == "cas" && (exists != (c.Expected != nil) || exists && current != *c.Expected):
		return false
	}
	if !exists {
		conan.Point("key-created")
	}
	s.values[c.Key] = c.Value
	return true
}

func (s *store) withPrefix(prefix string) snapshot {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	found := snapshot{}
	for key, value := range s.values {
		if strings.HasPrefix(key, prefix) {
			found[key] = value
		}
	}
	return found
}

func (s *store) Snapshot() (raft.FSMSnapshot, error) { return s.withPrefix(""), nil }

func (s *store) Restore(source io.ReadCloser) error {
	conan.Point("state-restored")
	s.mutex.Lock()
	defer s.mutex.Unlock()
	clear(s.values)
	return json.NewDecoder(source).Decode(&s.values)
}

type snapshot map[string]int64

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if err := json.NewEncoder(sink).Encode(s); err != nil {
		return err
	}
	return sink.Close()
}

func (s snapshot) Release() {}
