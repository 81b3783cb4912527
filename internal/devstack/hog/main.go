// Hog is what the containers of the demo and the tests run: a process that really
// holds anonymous memory for a while.
//
//	hog -memory 200 -lifetime 30s                      200 MiB for 30 s
//	hog -memory 100-300 -lifetime 20s-1m -seed 7       drawn by the seed and the container's number
//	hog -memory 50 -control FILE                       50 MiB, then as many as FILE says
//
// It exits with 0 when its lifetime is over.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"
)

const controlInterval = 100 * time.Millisecond

func main() {
	memory := span[int]{parse: strconv.Atoi}
	// There is always an end, so that a crashed test leaves nothing behind for good.
	lifetime := span[time.Duration]{parse: time.ParseDuration, low: time.Hour, high: time.Hour}
	flag.Var(&memory, "memory", "`MiB` to hold, or a range such as 100-300")
	flag.Var(&lifetime, "lifetime", "how `long` to run, or a range such as 20s-1m")
	seed := flag.Uint64("seed", 0, "draws from the ranges, together with the number that ends $CONTAINER_ID")
	control := flag.String("control", "", "`file` whose number, whenever it has one, is the MiB to hold")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}

	random := rand.New(rand.NewPCG(*seed, containerNumber(os.Getenv("CONTAINER_ID"))))
	if err := run(memory.draw(random), lifetime.draw(random), *control); err != nil {
		fmt.Fprintln(os.Stderr, "hog:", err)
		os.Exit(1)
	}
}

func run(mib int, lifetime time.Duration, control string) error {
	fmt.Printf("holding %d MiB for %v\n", mib, lifetime)
	end := time.After(lifetime)
	var poll <-chan time.Time
	if control != "" {
		poll = time.Tick(controlInterval)
	}
	var held ballast
	for {
		if wanted, ok := readControl(control); ok {
			mib = wanted
		}
		if err := held.resize(mib); err != nil {
			return err
		}
		select {
		case <-end:
			return nil
		case <-poll:
		}
	}
}

// readControl reports false for a file that is absent, or empty while it is rewritten.
func readControl(path string) (int, bool) {
	text, _ := os.ReadFile(path)
	mib, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return mib, err == nil && mib >= 0
}

// containerNumber is the part of a container's id that repeats from run to run.
func containerNumber(id string) uint64 {
	number, _ := strconv.ParseUint(id[strings.LastIndex(id, "_")+1:], 10, 64)
	return number
}
