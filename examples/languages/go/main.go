// Passes an output whose last number is the expected one.
package main

import (
	"encoding/json"
	"log"
	"os"
	"regexp"
	"strings"
)

var number = regexp.MustCompile(`-?[0-9][0-9,]*(?:\.[0-9]+)?`)

func grade(output, expected string) map[string]any {
	numbers := number.FindAllString(output, -1)
	if len(numbers) == 0 {
		return map[string]any{"pass": false, "reason": "there is no number"}
	}
	answer := strings.ReplaceAll(numbers[len(numbers)-1], ",", "")
	return map[string]any{"pass": answer == strings.ReplaceAll(expected, ",", ""), "answer": answer}
}

func main() {
	var sample struct{ Output, Expected string }
	if err := json.NewDecoder(os.Stdin).Decode(&sample); err != nil {
		log.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(grade(sample.Output, sample.Expected)); err != nil {
		log.Fatal(err)
	}
}
