package main

import (
	"encoding/binary"
	"hash/crc32"
	"log"
	"math/rand/v2"

	"google.golang.org/protobuf/types/known/wrapperspb"
)

const headBytes = 20

// series numbers the messages of one sender. One in a hundred is up to 256 KiB long.
type series struct{ id, count uint64 }

func newSeries() *series { return &series{id: rand.Uint64()} }

func (s *series) next() *wrapperspb.BytesValue {
	size := 100
	if rand.IntN(100) == 0 {
		size = headBytes + rand.IntN(256<<10)
	}
	s.count++
	value := make([]byte, size)
	binary.BigEndian.PutUint64(value[4:], s.id)
	binary.BigEndian.PutUint64(value[12:], s.count)
	for place := headBytes; place < size; place++ {
		value[place] = byte(uint64(place) * s.count >> 3)
	}
	binary.BigEndian.PutUint32(value, crc32.ChecksumIEEE(value[4:]))
	return wrapperspb.Bytes(value)
}

func idOf(message *wrapperspb.BytesValue) uint64 { return binary.BigEndian.Uint64(message.Value[4:]) }

// expect dies unless the message is whole, and the next of the series.
func (s *series) expect(message *wrapperspb.BytesValue) {
	value := message.Value
	if binary.BigEndian.Uint32(value) != crc32.ChecksumIEEE(value[4:]) {
		log.Fatal("a message was changed")
	}
	s.count++
	if got := binary.BigEndian.Uint64(value[12:]); idOf(message) != s.id || got != s.count {
		log.Fatalf("message %d of %x came in place of %d of %x", got, idOf(message), s.count, s.id)
	}
}
