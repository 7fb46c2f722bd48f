package main

import (
	"encoding/json"
	"io"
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
	Value    string
	Expected *string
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
	var current *string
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
			// A client that has gone needs no answer.
			if text, isText := body.(string); isText {
				_, _ = io.WriteString(w, text)
			} else {
				_ = json.NewEncoder(w).Encode(body)
			}
		})
	}
	handle("GET /key/{key...}", n.serving("read"))
	handle("PUT /key/{key...}", n.serving("write"))
	handle("POST /cas/{key...}", n.serving("cas"))
	handle("GET /copy", func(r *http.Request) (int, any) {
		found := maps.Clone(n.values)
		maps.DeleteFunc(found, func(key, _ string) bool { return !strings.HasPrefix(key, r.FormValue("prefix")) })
		return http.StatusOK, found
	})
	handle("GET /status", func(*http.Request) (int, any) {
		return http.StatusOK, map[string]any{"leads": n.role == raft.Leader, "term": strconv.FormatUint(n.term, 10)}
	})
	return mux
}

func (n *node) serving(f string) func(*http.Request) (int, any) {
	return func(r *http.Request) (int, any) {
		var sent []byte
		var err error
		n.unlocked(func() { sent, err = io.ReadAll(r.Body) })
		c := command{F: f, Key: r.PathValue("key"), Value: string(sent)}
		if err == nil && f == "cas" {
			err = json.Unmarshal(sent, &c)
		}
		if err != nil {
			return http.StatusBadRequest, err.Error()
		}
		status, body := n.serveCommand(c)
		if value, isRead := body.(*string); isRead && value == nil {
			return http.StatusNotFound, "no such key"
		} else if isRead {
			return status, *value
		}
		return status, body
	}
}

func (n *node) serveCommand(c command) (status int, body any) {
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
