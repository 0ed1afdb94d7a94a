package shell

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"strconv"

	"github.com/weftmr/weft/api/appclient"
	"github.com/weftmr/weft/api/platformpb"
)

// maxLosses ends an instance that takes its nodes down with it.
const maxLosses = 10

// master is one attempt. Every instance is in one of waiting, running and results.
type master struct {
	client  *appclient.Client
	spec    *platformpb.ApplicationSpec
	count   int
	command []string

	waiting []int
	// running has the index of the instance in each container.
	running map[string]int
	results *results
	losses  map[int]int
}

func (m *master) run(ctx context.Context) (err error) {
	if m.results, err = loadResults(ctx, m.client); err != nil {
		return err
	}
	// An earlier attempt's containers were stopped with it.
	m.running, m.losses = map[string]int{}, map[int]int{}
	for index := range m.count {
		if !m.results.has(index) {
			m.waiting = append(m.waiting, index)
		}
	}
	m.announce()
	for m.unfinished() > 0 {
		event, err := m.client.Next(ctx)
		if err != nil {
			return err
		}
		switch body := event.Body.(type) {
		case *platformpb.MasterEvent_Granted:
			m.granted(body.Granted)
		case *platformpb.MasterEvent_Exit:
			if err := m.exited(ctx, body.Exit); err != nil {
				return err
			}
		}
	}
	outcome, diagnostics, err := m.results.verdict(ctx)
	if err != nil {
		return err
	}
	return m.client.Finish(ctx, outcome, diagnostics)
}

func (m *master) unfinished() int { return len(m.waiting) + len(m.running) }

// announce states a total, which counts the containers held. So the cluster
// replaces a lost one without being asked again.
func (m *master) announce() {
	ask := &platformpb.Ask{Id: 1, Resources: m.spec.LargestContainer, Total: int32(m.unfinished())}
	m.client.SetDemand(&platformpb.Demand{Asks: []*platformpb.Ask{ask}})
	m.client.Report(&platformpb.MasterReport{Progress: 1 - float64(m.unfinished())/float64(m.count)})
}

func (m *master) granted(container *platformpb.Container) {
	if len(m.waiting) == 0 {
		m.client.Release(container.Id) // it was granted before the demand fell
		return
	}
	index := m.waiting[0]
	m.waiting, m.running[container.Id] = m.waiting[1:], index

	env := map[string]string{}
	maps.Copy(env, m.spec.Master.Env)
	env[IndexVariable], env[CountVariable] = strconv.Itoa(index), strconv.Itoa(m.count)
	m.client.Launch(container.Id, &platformpb.LaunchSpec{
		Command:   m.command,
		Env:       env,
		Artifacts: m.spec.Master.Artifacts,
		LogName:   logPrefix + strconv.Itoa(index),
	})
	slog.Info("an instance starts", "index", index, "container", container.Id, "node", container.NodeId)
}

func (m *master) exited(ctx context.Context, exit *platformpb.ContainerExit) error {
	index, launched := m.running[exit.ContainerId]
	if !launched {
		return nil
	}
	delete(m.running, exit.ContainerId)
	slog.Info("an instance ended", "index", index, "reason", exit.Reason, "code", exit.ExitCode)

	cause := exit.Diagnostics
	switch exit.Reason {
	case platformpb.ContainerExit_EXITED, platformpb.ContainerExit_OUT_OF_MEMORY: // its own end
	case platformpb.ContainerExit_LAUNCH_FAILED:
		cause = "it could not start: " + cause
	case platformpb.ContainerExit_LOST:
		if m.losses[index]++; m.losses[index] == maxLosses {
			cause = fmt.Sprintf("it was lost %d times; the last time, %s", maxLosses, cause)
			break
		}
		fallthrough
	default: // preempted, or stopped by a drain
		m.waiting = append(m.waiting, index)
		return nil
	}
	m.announce()
	if exit.Reason == platformpb.ContainerExit_EXITED && exit.ExitCode == 0 {
		return m.results.succeed(ctx, index)
	}
	return m.results.fail(ctx, index, cause)
}
