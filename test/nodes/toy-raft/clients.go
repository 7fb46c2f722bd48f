package main

import (
	"encoding/json"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/raft"
)

// command is one log entry. Reads go through the log too.
type command struct {
	F, Key   string
	Value    int64
	Expected *int64
	Time     time.Time
}

func (c command) stamped() []byte {
	c.Time = time.Now()
	data, err := json.Marshal(c)
	must(err)
	return data
}

func commandIn(entry *raft.Log) (c command) {
	must(json.Unmarshal(entry.Data, &c))
	return c
}

func (n *node) commitThrough(index uint64) {
	n.commit = index
	for n.applied < n.commit {
		n.applied++
		result := n.apply(commandIn(n.log[n.applied]))
		if client, waits := n.waiting[n.applied]; waits {
			client <- result
			delete(n.waiting, n.applied)
		}
	}
}

func (n *node) apply(c command) any {
	var current *int64
	if value, exists := n.values[c.Key]; exists {
		current = &value
	}
	if c.F == "read" {
		return current
	}
	matches := current == c.Expected || current != nil && c.Expected != nil && *current == *c.Expected
	if c.F == "write" || matches {
		n.values[c.Key] = c.Value
		return true
	}
	return false
}

func (n *node) routes() http.Handler {
	mux := http.NewServeMux()
	// Each handler runs under the mutex, and returns a status and a body.
	handle := func(pattern string, handler func(*http.Request) (int, any)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			n.Lock()
			status, body := handler(r)
			n.Unlock()
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(body) // A client that has gone needs no answer.
		})
	}
	handle("POST /command", n.serveCommand)
	handle("GET /copy", func(r *http.Request) (int, any) {
		found := maps.Clone(n.values)
		maps.DeleteFunc(found, func(key string, _ int64) bool { return !strings.HasPrefix(key, r.FormValue("prefix")) })
		return http.StatusOK, found
	})
	handle("GET /status", func(*http.Request) (int, any) {
		return http.StatusOK, map[string]any{"leads": n.role == raft.Leader, "term": strconv.FormatUint(n.term, 10)}
	})
	return mux
}

func (n *node) serveCommand(r *http.Request) (status int, body any) {
	var c command
	var err error
	if n.unlocked(func() { err = json.NewDecoder(r.Body).Decode(&c) }); err != nil {
		return http.StatusBadRequest, err.Error()
	}
	if n.role != raft.Leader {
		return http.StatusServiceUnavailable, "not the leader"
	}
	result := n.propose(c)
	n.unlocked(func() {
		select {
		case body = <-result:
			status = http.StatusOK
		case <-time.After(electionTimeout):
			status, body = http.StatusInternalServerError, "not applied yet"
		}
	})
	return status, body
}
