package nm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

// application is one that has had a container here. Manager.mu guards it.
type application struct {
	// usedIDs holds the containers that this incarnation started or adopted.
	usedIDs  map[string]bool
	released bool
}

// obey never blocks, so that one slow launch cannot delay the next command.
func (m *Manager) obey(command *platformpb.NodeCommand) {
	switch body := command.Body.(type) {
	case *platformpb.NodeCommand_Start:
		m.update(func() { m.startLocked(body.Start) })
	case *platformpb.NodeCommand_Stop:
		m.view(func() {
			if t := m.containers[body.Stop.GetContainerId()]; t != nil {
				t.stop(&stopCause{platformpb.ContainerExit_STOPPED, body.Stop.GetReason()})
			}
		})
	case *platformpb.NodeCommand_AcknowledgeExit:
		m.update(func() { delete(m.exits, body.AcknowledgeExit) })
	case *platformpb.NodeCommand_ReleaseApplication:
		m.update(func() { m.releaseLocked(body.ReleaseApplication) })
	case *platformpb.NodeCommand_Scrapers:
		m.update(func() { m.scrapers = body.Scrapers })
	case *platformpb.NodeCommand_Drain:
		if body.Drain {
			m.goroutines.Go(m.drainForOperator)
		}
	}
}

func (m *Manager) startLocked(start *platformpb.StartContainer) {
	grant := start.GetContainer()
	id := grant.GetId()
	if _, reported := m.exits[id]; reported || m.containers[id].isLiveLocked() {
		return // a repeated command: the one container's exit answers both
	}
	if refusal := m.refusalLocked(grant); refusal != "" {
		m.log.Warn("container refused", "container", id, "reason", refusal)
		m.exits[id] = pendingExit{grant, &platformpb.ContainerExit{
			ContainerId: id,
			Reason:      platformpb.ContainerExit_LOST,
			Diagnostics: fmt.Sprintf("node %s did not start the container: %s", m.node.ID, refusal),
		}}
		return
	}
	t := m.admitLocked(grant)
	t.spec, t.sealed, t.tenancy = cmp.Or(start.Spec, &platformpb.LaunchSpec{}), start.Secrets, start.Tenancy
	t.privateArea = start.PrivateArea
	m.goroutines.Go(func() { m.supervise(t) })
}

func (m *Manager) refusalLocked(grant *platformpb.Container) string {
	// Both IDs become the names of directories.
	owner, err := api.ParseAppID(grant.GetId())
	if err != nil || !strings.HasPrefix(grant.Id, "container_") || owner.String() != grant.ApplicationId {
		return fmt.Sprintf("%q is not a container of application %q", grant.GetId(), grant.GetApplicationId())
	}
	app := m.applications[grant.ApplicationId]
	switch {
	case grant.NodeId != m.node.ID:
		return "it was granted on node " + grant.NodeId
	case grant.NodeIncarnation != m.node.Incarnation:
		return "it was granted before the node restarted"
	case m.containers[grant.Id] != nil, app != nil && app.usedIDs[grant.Id]:
		return "its ID has been used"
	case app != nil && app.released:
		return "its application has ended"
	case m.evicting != "":
		return m.evicting
	default:
		return m.diskProblem
	}
}

func (m *Manager) admitLocked(grant *platformpb.Container) *tenant {
	t := &tenant{grant: grant}
	t.wanted, t.stop = context.WithCancelCause(context.Background())
	m.containers[grant.Id] = t
	m.applicationLocked(grant.ApplicationId).usedIDs[grant.Id] = true
	return t
}

func (m *Manager) applicationLocked(id string) *application {
	if m.applications[id] == nil {
		m.applications[id] = &application{usedIDs: map[string]bool{}}
	}
	return m.applications[id]
}

// releaseLocked removes an application's directory once nothing can write to it.
func (m *Manager) releaseLocked(id string) {
	app := m.applications[id]
	if app == nil || app.released {
		return
	}
	app.released = true
	var stopped []*tenant
	for _, t := range m.containers {
		if t.grant.ApplicationId == id {
			t.stop(&stopCause{platformpb.ContainerExit_STOPPED, "its application has ended"})
			stopped = append(stopped, t)
		}
	}
	m.goroutines.Go(func() {
		if m.await(m.running, func() bool { return !slices.ContainsFunc(stopped, (*tenant).isLiveLocked) }) {
			remove(m.log, m.dir.application(id))
			m.update(func() { delete(m.applications, id) })
		}
	})
}

func (m *Manager) tenants() (tenants []*tenant) {
	m.view(func() { tenants = slices.Collect(maps.Values(m.containers)) })
	return tenants
}

func (m *Manager) liveCountLocked() (count int) {
	for _, t := range m.containers {
		if t.isLiveLocked() {
			count++
		}
	}
	return count
}
