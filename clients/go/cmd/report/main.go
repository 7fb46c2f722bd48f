// Command report drives the client in tests: report THREADS TIMES NAME...
package main

import (
	"conan"
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"time"
)

func main() {
	threads, _ := strconv.Atoi(os.Args[1])
	times, _ := strconv.Atoi(os.Args[2])
	began := time.Now()
	var running sync.WaitGroup
	for thread := 0; thread < threads; thread++ {
		running.Add(1)
		go func() {
			defer running.Done()
			for i := 0; i < times; i++ {
				for _, name := range os.Args[3:] {
					conan.Point(name)
				}
			}
		}()
	}
	running.Wait()
	fmt.Println(time.Since(began).Nanoseconds(), "ns")
	// Reports are sent in the background, so the test says when to end.
	_, _ = io.Copy(io.Discard, os.Stdin)
}
