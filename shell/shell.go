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
	"github.com/weftmr/weft/api/platformpb"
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

// Define makes a submission run count instances of a command. They get its
// variables, secrets, files and labels, and the size of its largest container.
func Define(submission *api.ApplicationSubmission, count int, command []string) {
	submission.Type = Type
	submission.Command = append([]string{"weft", "shell", strconv.Itoa(count)}, command...)
	submission.Resources = api.Resources{MemoryMB: 256, VCores: 0.1}
}

// Instance returns the index of the instance whose output a log is, or else -1.
func Instance(log api.Log) int {
	index, err := strconv.Atoi(strings.TrimPrefix(log.ID, log.Container+"."+logPrefix))
	if err != nil {
		return -1
	}
	return index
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
	if spec.LargestContainer == nil {
		return client.Finish(ctx, platformpb.Outcome_FAILED, "the submission needs a largestContainer, which is the size of each instance")
	}
	m := &master{client: client, spec: spec, count: count, command: args[1:]}
	return m.run(ctx)
}
