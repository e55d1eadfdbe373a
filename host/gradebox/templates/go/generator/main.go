// Makes sums of two numbers.
//
// It is a plain program: a seed comes on standard input, and the case goes to standard output.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
)

type draw struct {
	Config map[string]any
	Seed   uint64
	Index  uint32
}

func generate(d draw) map[string]any {
	a, b := d.Seed%100, d.Seed/100%100
	return map[string]any{"input": fmt.Sprintf("What is %d + %d?", a, b), "expected": a + b}
}

func main() {
	var d draw
	if err := json.NewDecoder(os.Stdin).Decode(&d); err != nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(generate(d)); err != nil {
		log.Fatal(err)
	}
}
