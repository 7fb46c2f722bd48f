data_dir             = "/data"
bind_addr            = "{{ GetInterfaceIP \"eth0\" }}"
disable_update_check = true

server {
  enabled          = true
  bootstrap_expect = 3
  server_join {
    retry_join     = ["n1", "n2", "n3"]
    retry_interval = "1s"
  }
}

consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}
