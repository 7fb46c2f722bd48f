package main

import (
	"hash/maphash"
	"math"

	"github.com/anishathalye/porcupine"
)

// event is a line of a history whose values are numbers, text or null.
type event struct {
	Process int
	Type    string
	F       string
	Key     string
	Value   any
	Error   string
	Level   string
	line    int64
}

var seed = maphash.MakeSeed()

var model = porcupine.Model{
	Partition: byKey,
	Init:      func() any { return nil },
	Step:      step,
	Hash:      hash,
}

func byKey(history []porcupine.Operation) [][]porcupine.Operation {
	var parts [][]porcupine.Operation
	places := map[string]int{}
	for _, operation := range history {
		key := operation.Input.(*event).Key
		place, isKnown := places[key]
		if !isKnown {
			place = len(parts)
			places[key] = place
			parts = append(parts, nil)
		}
		parts[place] = append(parts[place], operation)
	}
	return parts
}

// step needs no case for an unknown update that never happened: it can be placed after all others.
func step(state, input, output any) (bool, any) {
	call, end := input.(*event), output.(*event)
	switch call.F {
	case "read":
		return state == end.Value, state
	case "write":
		return true, call.Value
	case "append":
		text, _ := state.(string)
		return true, text + call.Value.(string)
	}
	pair := call.Value.([]any)
	if state == pair[0] {
		return end.Type != "fail", pair[1]
	}
	return end.Type != "ok", state
}

func hash(state any) uint64 {
	switch value := state.(type) {
	case string:
		return maphash.String(seed, value)
	case float64:
		return maphash.Comparable(seed, math.Float64bits(value))
	}
	return 0
}
