// Times Porcupine on history files: porcupine PASSES FILE... It prints what contender.ts prints.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/anishathalye/porcupine"
)

const (
	timeLimit = time.Minute
	mostBytes = 2 << 30
)

type cost struct {
	WallMs float64 `json:"wallMs"`
	CPUMs  float64 `json:"cpuMs"`
}

type pass struct {
	Read     cost     `json:"read"`
	Decide   cost     `json:"decide"`
	Verdicts []string `json:"verdicts"`
}

var verdicts = map[porcupine.CheckResult]string{porcupine.Ok: "pass", porcupine.Illegal: "fail", porcupine.Unknown: "unknown"}

func main() {
	passes, err := strconv.Atoi(os.Args[1])
	check(err)
	go watchMemory()
	for range passes {
		var result pass
		for _, path := range os.Args[2:] {
			var history []porcupine.Operation
			result.Read.add(func() { history = read(path) })
			result.Decide.add(func() {
				verdict := porcupine.CheckOperationsTimeout(model, history, timeLimit)
				result.Verdicts = append(result.Verdicts, verdicts[verdict])
			})
		}
		check(json.NewEncoder(os.Stdout).Encode(result))
	}
}

// read pairs a history's lines, and leaves out the same operations as conan-proxy does.
func read(path string) []porcupine.Operation {
	file, err := os.Open(path)
	check(err)
	defer file.Close()

	var history []porcupine.Operation
	open := map[int]event{}
	add := func(call, end event) {
		isRefused := end.Type == "fail" && end.Error != "mismatch"
		if isRefused || call.F == "read" && (end.Type != "ok" || call.Level != "") {
			return
		}
		if end.Type == "info" {
			end.line = 1 << 40
		}
		history = append(history, porcupine.Operation{Input: &call, Call: call.line, Output: &end, Return: end.line})
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, 1<<26)
	for line := int64(1); lines.Scan(); line++ {
		next := event{line: line}
		check(json.Unmarshal(lines.Bytes(), &next))
		if next.Type == "invoke" {
			open[next.Process] = next
		} else {
			add(open[next.Process], next)
			delete(open, next.Process)
		}
	}
	check(lines.Err())
	for _, call := range open {
		add(call, event{Type: "info"})
	}
	return history
}

func (total *cost) add(work func()) {
	began, spent := time.Now(), cpuMs()
	work()
	total.WallMs += time.Since(began).Seconds() * 1000
	total.CPUMs += cpuMs() - spent
}

func cpuMs() float64 {
	used := usage()
	return float64(used.Utime.Nano()+used.Stime.Nano()) / 1e6
}

// watchMemory ends the run before it endangers the machine, since Porcupine has no limit of its own.
func watchMemory() {
	for range time.Tick(50 * time.Millisecond) {
		if usage().Maxrss*1024 > mostBytes {
			log.SetFlags(0)
			log.Fatal("stopped at 2 GiB")
		}
	}
}

func usage() (used syscall.Rusage) {
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return used
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
