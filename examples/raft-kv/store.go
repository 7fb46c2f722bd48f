package main

import (
	"encoding/json"
	"io"
	"strings"
	"sync"

	"conan"
	"github.com/hashicorp/raft"
)

// command is one log entry: a write, or a compare-and-swap. A nil Expected then asks for an absent key.
type command struct {
	Key      string
	Value    string
	Compares bool
	Expected *string
}

// store is the replicated state machine.
type store struct {
	mutex  sync.Mutex
	values map[string]string
}

func (s *store) Apply(entry *raft.Log) any {
	var c command
	if err := json.Unmarshal(entry.Data, &c); err != nil {
		panic(err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	current, exists := s.values[c.Key]
	if c.Compares && (exists != (c.Expected != nil) || exists && current != *c.Expected) {
		return false
	}
	if !exists {
		conan.Point("key-created")
	}
	s.values[c.Key] = c.Value
	return true
}

func (s *store) get(key string) (value string, exists bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	value, exists = s.values[key]
	return value, exists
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

type snapshot map[string]string

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	if err := json.NewEncoder(sink).Encode(s); err != nil {
		return err
	}
	return sink.Close()
}

func (s snapshot) Release() {}
