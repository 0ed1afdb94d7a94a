package engine

import (
	"iter"

	"github.com/weftmr/weft/api/mrpb"
)

// restore takes over a step from earlier AppMasters: its winners, and what its
// tasks have spent.
func (e *Engine) restore(past iter.Seq[*mrpb.TaskReport]) {
	s := e.step
	for report := range past {
		t := &s.phaseOf(report.Type).tasks[report.Index]
		for _, a := range report.Attempts {
			e.restoreAttempt(t, a)
			if a.Id == report.Winner {
				s.restoreWinner(t, a)
			}
		}
	}
}

func (e *Engine) restoreAttempt(t *task, a *mrpb.AttemptReport) {
	t.resize(max(t.size.memoryMB, a.MemoryMb))
	t.phase.grownTo = max(t.phase.grownTo, a.MemoryMb)
	switch {
	case a.State == mrpb.AttemptReport_FAILED:
		e.blame(t, a.Id, a.NodeId, a.Failure)
	case a.State == mrpb.AttemptReport_LOST, a.State == mrpb.AttemptReport_REVOKED && t.phase == e.step.maps:
		e.chargeLoss(t, a.Id, a.NodeId, a.Failure)
	}
}

func (s *step) restoreWinner(t *task, a *mrpb.AttemptReport) {
	shuffled := t.phase == s.maps && s.plan.Reducers > 0
	if shuffled {
		// Even a revoked output is what the reducers that have won read.
		s.setDigest(t, a.Digest)
	}
	if a.State != mrpb.AttemptReport_SUCCEEDED {
		return
	}
	s.crown(t, a.Id, a.Counters)
	if shuffled {
		s.publish(t, &mrpb.MapOutput{Map: t.index, AttemptId: a.Id, NodeId: a.NodeId, NodeUrl: a.NodeUrl, Digest: a.Digest})
	}
}
