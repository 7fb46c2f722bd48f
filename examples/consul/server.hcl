server           = true
bootstrap_expect = 3
data_dir         = "/consul/data"
client_addr      = "0.0.0.0"
retry_join       = ["n1", "n2", "n3"]
retry_interval   = "200ms"

disable_update_check = true

# Elections after 1 s, as HashiCorp advises for production. The default is 5 s.
performance {
  raft_multiplier = 1
}

# A server that was down for a while stays a member.
autopilot {
  cleanup_dead_servers = false
}

ports {
  dns      = -1
  serf_wan = -1
}
