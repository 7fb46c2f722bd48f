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

// routes is the client API. Status 503 means that a command had no effect; after 500 nobody knows.
func routes(node *raft.Raft, state *store) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /command", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || json.Unmarshal(body, &command{}) != nil {
			http.Error(w, "not a command", http.StatusBadRequest)
			return
		}
		future := node.Apply(body, 0)
		switch err := future.Error(); {
		case errors.Is(err, raft.ErrNotLeader):
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		case err != nil:
			conan.Point("command-in-doubt")
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			reply(w, future.Response())
		}
	})
	mux.HandleFunc("GET /copy", func(w http.ResponseWriter, r *http.Request) {
		reply(w, state.withPrefix(r.FormValue("prefix")))
	})
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, map[string]any{"leads": node.State() == raft.Leader, "term": node.Stats()["term"]})
	})
	return mux
}

func reply(w http.ResponseWriter, body any) {
	if err := json.NewEncoder(w).Encode(body); err != nil {
		log.Printf("cannot reply: %v", err)
	}
}
