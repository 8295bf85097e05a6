// Built with main.go, this makes the program write its own CPU profile to go.pprof.
package main

import (
	"log"
	"os"
	"runtime/pprof"
)

func init() {
	file, err := os.Create("go.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	finish = pprof.StopCPUProfile
}
