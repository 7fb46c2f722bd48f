package main

import (
	"net/http"

	"github.com/hashicorp/raft"
)

// addOperatorRoutes serves an administrator. Only the leader takes any of these but the snapshot.
func (a api) addOperatorRoutes(mux *http.ServeMux) {
	onMember := func(pattern string, act func(raft.Server) raft.Future) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			for _, server := range founders() {
				if string(server.ID) == r.PathValue("name") {
					succeeds(w, act(server))
					return
				}
			}
			http.Error(w, "that name is not among -members", http.StatusNotFound)
		})
	}
	onMember("PUT /leader/{name}", func(s raft.Server) raft.Future { return a.node.LeadershipTransferToServer(s.ID, s.Address) })
	onMember("PUT /voters/{name}", func(s raft.Server) raft.Future { return a.node.AddVoter(s.ID, s.Address, 0, 0) })
	onMember("PUT /learners/{name}", func(s raft.Server) raft.Future { return a.node.AddNonvoter(s.ID, s.Address, 0, 0) })
	onMember("DELETE /members/{name}", func(s raft.Server) raft.Future { return a.node.RemoveServer(s.ID, 0, 0) })
	mux.HandleFunc("GET /members", a.listMembers)
	mux.HandleFunc("POST /snapshot", func(w http.ResponseWriter, _ *http.Request) { succeeds(w, a.node.Snapshot()) })
}

func (a api) listMembers(w http.ResponseWriter, _ *http.Request) {
	// Raft gives its latest configuration. Between two barriers of one term, that is the cluster's and is committed.
	term := a.node.Stats()["term"]
	if !succeeds(w, a.node.Barrier(0)) {
		return
	}
	latest := a.node.GetConfiguration()
	if !succeeds(w, latest) || !succeeds(w, a.node.Barrier(0)) {
		return
	}
	if a.node.Stats()["term"] != term {
		http.Error(w, "the term has changed", http.StatusServiceUnavailable)
		return
	}
	lists := map[string][]raft.ServerID{"voters": {}, "learners": {}}
	for _, server := range latest.Configuration().Servers {
		list := "learners"
		if server.Suffrage == raft.Voter {
			list = "voters"
		}
		lists[list] = append(lists[list], server.ID)
	}
	reply(w, lists)
}
