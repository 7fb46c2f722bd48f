# The store needs clients/go, so build from the project's folder:
#   docker build -t raft-kv -f examples/raft-kv/Dockerfile .
FROM golang:1 AS build
COPY clients/go /source/clients/go
COPY examples/raft-kv /source/examples/raft-kv
WORKDIR /source/examples/raft-kv
RUN CGO_ENABLED=0 go build -o /raft-kv .

FROM busybox
COPY --from=build /raft-kv /usr/local/bin/raft-kv
