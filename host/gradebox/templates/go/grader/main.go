// Passes an output that holds the expected text.
//
// It is a plain program: a sample comes on standard input, and the verdict goes to standard output.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
)

type sample struct {
	Config     map[string]any
	Input      any
	Expected   any
	Metadata   map[string]any
	Output     string
	Transcript []map[string]any
}

type verdict struct {
	Pass   bool   `json:"pass"`
	Reason string `json:"reason"`
}

func grade(s sample) verdict {
	expected := fmt.Sprint(s.Expected)
	if strings.Contains(s.Output, expected) {
		return verdict{true, fmt.Sprintf("%q is in the output", expected)}
	}
	return verdict{false, fmt.Sprintf("%q is not in the output", expected)}
}

func main() {
	var s sample
	input := json.NewDecoder(os.Stdin)
	input.UseNumber()
	if err := input.Decode(&s); err != nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(grade(s)); err != nil {
		log.Fatal(err)
	}
}
