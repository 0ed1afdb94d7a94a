package main

import (
	"context"
	"embed"
	"fmt"
	"os"
	"time"

	"github.com/weftmr/weft/e2e/hadoop"
)

//go:embed Capacity.java
var javaSources embed.FS

func runCapacityScheduler(nodes int, period time.Duration) (m measurement, err error) {
	classes, err := hadoop.Compile(javaSources)
	if err != nil {
		return m, err
	}
	var args []string
	for _, number := range []int64{int64(nodes), slots, containerSize.MemoryMb, fanOut, applications, period.Milliseconds()} {
		args = append(args, fmt.Sprint(number))
	}
	command, err := hadoop.JVM{Classes: []string{classes}, Flags: []string{"-XX:+UseParallelGC"}}.Command(context.Background(), "Capacity", args...)
	if err != nil {
		return m, err
	}
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err == nil {
		_, err = fmt.Sscan(string(output), &m.allocations, &m.wall, &m.cpu)
	}
	return m, err
}
