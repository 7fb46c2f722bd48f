package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"

	"conan"
	"github.com/hashicorp/raft"
)

// The bugs that -bug plants. Neither shows while one member stays the leader.
const (
	// A member that believes it leads answers reads from its own state. It may have been deposed, or not have caught up.
	staleRead = "stale-read"
	// The leader acknowledges a write once Raft has taken it, and does not wait for the commit.
	earlyAck = "early-ack"
)

var bugs = []string{staleRead, earlyAck}

// api serves the clients. Status 503 means that a request had no effect; after 500 nobody knows.
type api struct {
	node  *raft.Raft
	state *store
}

func (a api) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /key/{key...}", a.read)
	mux.HandleFunc("PUT /key/{key...}", a.write)
	mux.HandleFunc("POST /cas/{key...}", a.compareAndSwap)
	mux.HandleFunc("GET /copy", func(w http.ResponseWriter, r *http.Request) {
		reply(w, a.state.withPrefix(r.FormValue("prefix")))
	})
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, map[string]any{"leads": a.leads(), "term": a.node.Stats()["term"]})
	})
	a.addOperatorRoutes(mux)
	return mux
}

func (a api) read(w http.ResponseWriter, r *http.Request) {
	trustsItself := *bug == staleRead && a.leads()
	// A barrier commits only under a real leader, and returns once all earlier entries are applied.
	if !trustsItself && !succeeds(w, a.node.Barrier(0)) {
		return
	}
	value, exists := a.state.get(r.PathValue("key"))
	if !exists {
		http.Error(w, "no such key", http.StatusNotFound)
		return
	}
	_, _ = io.WriteString(w, value) // A client that has gone needs no answer.
}

func (a api) write(w http.ResponseWriter, r *http.Request) {
	value, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	isHasty := *bug == earlyAck && a.leads()
	future := a.propose(command{Key: r.PathValue("key"), Value: string(value)})
	if isHasty || succeeds(w, future) {
		w.WriteHeader(http.StatusNoContent)
	}
}

// compareAndSwap takes {"expected": TEXT or null, "value": TEXT}, and answers true or false.
func (a api) compareAndSwap(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Expected *string
		Value    string
	}
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	future := a.propose(command{Key: r.PathValue("key"), Value: asked.Value, Compares: true, Expected: asked.Expected})
	if succeeds(w, future) {
		reply(w, future.Response())
	}
}

func (a api) leads() bool { return a.node.State() == raft.Leader }

func (a api) propose(c command) raft.ApplyFuture {
	entry, _ := json.Marshal(c) // Strings always encode.
	return a.node.Apply(entry, 0)
}

// succeeds waits for an entry to be applied. If it is not, the client is told.
func succeeds(w http.ResponseWriter, future raft.Future) bool {
	err := future.Error()
	if errors.Is(err, raft.ErrNotLeader) {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	} else if err != nil {
		conan.Point("command-in-doubt")
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
	return err == nil
}

func reply(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Printf("cannot reply: %v", err)
	}
}
