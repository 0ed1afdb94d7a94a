package state

import (
	"errors"
	"io"
	"slices"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/queues"
)

// Export returns the whole state.
func (m *Machine) Export() (*statepb.Snapshot, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	image := &statepb.Snapshot{
		Version:          Version,
		ClusterTimestamp: m.timestamp,
		Submitted:        m.submitted,
		Finished:         m.finished,
		Nodes:            m.sortedNodes(),
		Reservations:     slices.Clone(m.reserved),
		Queues:           m.queues,
		Tokens:           m.tokens.list,

		QueuesConfigurationSha256: m.queuesConfigured,
	}
	for _, app := range m.sortedApplications() {
		if app.State != platformpb.Application_FINISHED {
			image.Applications = append(image.Applications, app)
		}
	}
	for _, id := range m.recent {
		image.Applications = append(image.Applications, m.apps[id])
	}
	return image, m.err
}

// Snapshot implements raft.FSM.
func (m *Machine) Snapshot() (raft.FSMSnapshot, error) {
	image, err := m.Export()
	return snapshot{image}, err
}

// Restore implements raft.FSM.
func (m *Machine) Restore(source io.ReadCloser) error {
	data, err := io.ReadAll(source)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	image := new(statepb.Snapshot)
	if m.err == nil {
		m.halt(Decode("the Raft snapshot", data, image))
	}
	if m.err == nil {
		m.load(image)
	}
	return m.err
}

func (m *Machine) load(image *statepb.Snapshot) {
	m.timestamp, m.submitted, m.finished = image.ClusterTimestamp, image.Submitted, image.Finished
	m.apps, m.recent = map[string]*platformpb.Application{}, nil
	m.keys, m.claims = map[Key][]string{}, nil
	m.reserved = slices.Clone(image.Reservations)
	m.nodes = map[string]*statepb.Node{}
	m.queues, m.queuesConfigured = queues.OrFresh(image.Queues), image.QueuesConfigurationSha256
	m.setTokens(image.Tokens)
	for _, app := range image.Applications {
		m.add(app)
	}
	for _, node := range image.Nodes {
		m.nodes[node.Id] = node
	}
}

type snapshot struct{ image *statepb.Snapshot }

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	data, err := proto.Marshal(s.image)
	if err == nil {
		_, err = sink.Write(data)
	}
	if err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return sink.Close()
}

func (snapshot) Release() {}
