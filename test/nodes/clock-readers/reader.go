// Prints its wall clock and a monotonic one in milliseconds for each line of input. A goroutine reads them without rest.
package main

import (
	"bufio"
	"fmt"
	"os"
	"time"
)

func main() {
	start := time.Now()
	go func() {
		for {
			time.Now()
		}
	}()
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		fmt.Println(time.Now().UnixMilli(), time.Since(start).Milliseconds())
	}
}
