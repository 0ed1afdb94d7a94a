// Package shell is the distributed shell: an AppMaster that runs a command in
// each of N containers. It uses nothing of Weft's but package api and those
// below it, so it can be read as a model for other AppMasters.
//
// Each instance runs to its own end, and the application succeeds if all exit
// with 0. An instance that the cluster takes away is run again.
package shell

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/appclient"
)

const (
	// Type is that of the shell's applications.
	Type = "SHELL"
	// MaxInstances keeps the list of those that ended within one message.
	MaxInstances = 100_000

	// IndexVariable tells an instance which it is, from 0.
	IndexVariable = "WEFT_INDEX"
	// CountVariable tells an instance how many there are.
	CountVariable = "WEFT_COUNT"

	logPrefix = "instance-"
)

// Submission asks for count instances of a command, each of one size. They get
// the variables, secrets, files and labels that are added to it.
func Submission(count int, command []string, size api.Resources) api.ApplicationSubmission {
	return api.ApplicationSubmission{
		Type:             Type,
		Command:          append([]string{"weft", "shell", strconv.Itoa(count)}, command...),
		Resources:        api.Resources{MemoryMB: 128, VCores: 0.1},
		LargestContainer: &size,
	}
}

// Instance says whose output a log is, if it is an instance's.
func Instance(log api.Log) (index int, ok bool) {
	digits, ok := strings.CutPrefix(log.ID, log.Container+"."+logPrefix)
	index, err := strconv.Atoi(digits)
	return index, ok && err == nil
}

// Main is `weft shell COUNT COMMAND...`. If it returns an error, the cluster
// starts another attempt, which carries on from what this one stored.
func Main(ctx context.Context, args []string) error {
	if len(args) < 2 {
		return errors.New("the arguments must be COUNT COMMAND")
	}
	count, err := strconv.Atoi(args[0])
	if err != nil || count < 1 || count > MaxInstances {
		return fmt.Errorf("the count is %q, but it must be from 1 to %d", args[0], MaxInstances)
	}
	env, err := api.ReadContainerEnv()
	if err != nil {
		return err
	}
	client, err := appclient.Connect(env)
	if err != nil {
		return err
	}
	defer client.Close()
	spec, err := client.Spec(ctx)
	if err != nil {
		return err
	}
	m := &master{client: client, spec: spec, count: count, command: args[1:]}
	return m.run(ctx)
}
