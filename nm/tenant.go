package nm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/container"
)

// How much of a failed container's output goes into its diagnostics.
const diagnosticsBytes = 4 << 10

// tenant is one container's stay on this node.
type tenant struct {
	grant *platformpb.Container
	// spec is nil if the container was adopted.
	spec *platformpb.LaunchSpec
	// sealed holds the application's secrets, encrypted.
	sealed map[string][]byte
	// tenancy is nil while the cluster has one user.
	tenancy *platformpb.Tenancy
	// privateArea is empty unless it may use its user's.
	privateArea string
	// wanted ends, with a *stopCause, when the container must stop.
	wanted context.Context
	stop   context.CancelCauseFunc
	// process is nil until the container has been launched.
	process atomic.Pointer[container.Container]
	// artifacts belongs to the goroutine in supervise.
	artifacts []*cacheEntry
	// ended is guarded by Manager.mu.
	ended bool
}

func (t *tenant) isLiveLocked() bool { return t != nil && !t.ended }

type stopCause struct {
	reason platformpb.ContainerExit_Reason
	why    string
}

func (c *stopCause) Error() string { return c.why }

// supervise takes a container from launch to removal. Whatever step Close cuts
// short, the next Manager finds on disk and repeats.
func (m *Manager) supervise(t *tenant) {
	id := t.grant.Id
	exit := m.run(t)
	if exit == nil {
		return
	}
	exit.ContainerId = id
	m.metrics.exits.WithLabelValues(strings.ToLower(exit.Reason.String())).Inc()
	m.log.Info("container ended", "container", id, "reason", exit.Reason, "code", exit.ExitCode)
	m.update(func() {
		t.ended = true
		m.exits[id] = pendingExit{t.grant, exit}
	})

	remove(m.log, m.dir.work(id))
	m.cache.release(t.artifacts...)
	if !m.storeLogs(t) {
		return
	}
	acknowledged := m.await(m.running, func() bool { return m.exits[id].exit != exit })
	if acknowledged || m.cfg.Embedded {
		remove(m.log, m.dir.container(id))
		m.update(func() { delete(m.containers, id) })
	}
}

// run returns the container's exit, or nil if the Manager is closed first.
func (m *Manager) run(t *tenant) *platformpb.ContainerExit {
	if t.spec != nil {
		if err := m.launch(t); err != nil {
			return m.describeFailedLaunch(t, err)
		}
	}
	process := t.process.Load()
	defer context.AfterFunc(t.wanted, process.Stop)()
	exit, err := process.Wait(m.running)
	if err != nil {
		return nil
	}
	return m.describeExit(t, exit)
}

func (m *Manager) describeFailedLaunch(t *tenant, err error) *platformpb.ContainerExit {
	if cause, ok := errors.AsType[*stopCause](context.Cause(t.wanted)); ok {
		return &platformpb.ContainerExit{Reason: cause.reason, Diagnostics: cause.why}
	}
	if m.running.Err() != nil {
		return &platformpb.ContainerExit{Reason: platformpb.ContainerExit_LOST, Diagnostics: "its NodeManager was shut down"}
	}
	exit := &platformpb.ContainerExit{Reason: platformpb.ContainerExit_LAUNCH_FAILED, Diagnostics: err.Error()}
	// The application is not to blame for a bad disk.
	if problem := m.checkDisk(false); problem != "" {
		exit.Reason = platformpb.ContainerExit_LOST
		exit.Diagnostics += "; " + problem
	}
	return exit
}

func (m *Manager) describeExit(t *tenant, exit container.Exit) *platformpb.ContainerExit {
	report := &platformpb.ContainerExit{ExitCode: int32(exit.Code), PeakMemoryMb: (exit.PeakMemoryBytes + 1<<20 - 1) >> 20}
	var summary string
	switch exit.Reason {
	case container.Exited:
		if exit.Code != 0 {
			summary = fmt.Sprintf("the container exited with code %d", exit.Code)
		}
	case container.Stopped:
		report.Reason, summary = platformpb.ContainerExit_STOPPED, "the container was stopped"
		if cause, ok := errors.AsType[*stopCause](context.Cause(t.wanted)); ok {
			report.Reason, summary = cause.reason, cause.why
		}
	case container.OutOfMemory:
		report.Reason = platformpb.ContainerExit_OUT_OF_MEMORY
		summary = fmt.Sprintf("the container was killed because it ran out of memory (its limit is %d MB)", t.grant.Resources.GetMemoryMb())
		exit.Message = strings.TrimSpace(exit.Message + "\n" + m.memoryWarning())
	case container.LaunchFailed:
		report.Reason = platformpb.ContainerExit_LAUNCH_FAILED
	case container.Lost:
		report.Reason = platformpb.ContainerExit_LOST
	}
	report.Diagnostics = strings.Trim(summary+"\n"+exit.Message, "\n")
	if exit.Code != 0 && exit.Reason != container.Stopped {
		if tail := outputTail(t.process.Load().Logs()); tail != "" {
			report.Diagnostics += "\nIts output ends:\n" + tail
		}
	}
	return report
}

func outputTail(logs container.Logs) string {
	log, err := logs.Open(logs.OutputName(), -diagnosticsBytes)
	if err != nil {
		return ""
	}
	defer log.Close()
	tail, _ := io.ReadAll(log) // any part is better than none
	return strings.TrimSpace(strings.ToValidUTF8(string(tail), "\uFFFD"))
}
