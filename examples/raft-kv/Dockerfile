FROM golang:1 AS build
WORKDIR /source
COPY go.mod go.sum *.go ./
RUN CGO_ENABLED=0 go build -o /raft-kv .

FROM busybox
COPY --from=build /raft-kv /usr/local/bin/raft-kv
