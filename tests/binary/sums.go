// A program with a method, a closure and calls that are inlined two deep.
package main

import "os"

var sink int

type counter struct{ step int }

func square(n int) int {
	return n * n
}

func addSquare(n int) {
	sink += square(n)
}

//go:noinline
func (c *counter) spin(limit int) {
	for i := 0; i < limit; i += c.step {
		addSquare(i)
	}
}

func main() {
	defer func() { os.Exit(sink & 1) }()
	(&counter{step: 1}).spin(len(os.Args))
}
