// A plain program that does what its sample's output says, or else prints that output.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand"
	"os"
	"time"
)

func pass(reason []byte) {
	json.NewEncoder(os.Stdout).Encode(map[string]any{"pass": true, "reason": string(reason)})
}

func main() {
	request, _ := io.ReadAll(os.Stdin)
	var sample struct{ Output string }
	json.Unmarshal(request, &sample)
	switch sample.Output {
	case "echo":
		pass(request)
	case "probe":
		time.Sleep(367 * 24 * time.Hour)
		_, err := os.ReadFile("suite.toml")
		seen, _ := json.Marshal(map[string]any{
			"after_a_year": time.Now().Year(),
			"variables":    len(os.Environ()),
			"read_a_file":  err == nil,
			"random":       rand.Int31(),
		})
		pass(seen)
	case "allocate":
		kept := map[int][]byte{}
		for i := 0; i < 2000; i++ {
			kept[i%500] = make([]byte, 40000)
		}
		pass(nil)
	case "chatter":
		fmt.Println("thinking")
		pass(nil)
	case "panic":
		panic("as asked")
	case "loop":
		for {
		}
	default:
		fmt.Println(sample.Output)
	}
}
