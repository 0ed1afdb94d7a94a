package rm

import "testing"

func TestOnlyADrainedNodeIsForgottenWhenItTakesItsLeave(t *testing.T) {
	r := startRig(t, 1)
	drained, restarting := r.addNode("drained"), r.addNode("restarting")
	r.check(r.leader().Drain(r.ctx, drained.id))
	for _, n := range []*fakeNode{drained, restarting} {
		n.silent.Store(true)
		n.do(func() { r.check(n.stream.CloseSend()) })
	}
	r.until("only the other is expected back", func() bool {
		nodes := must(r.leader().Nodes(r.ctx))
		return len(nodes) == 1 && nodes[0].ID == restarting.id && nodes[0].State == NodeDisconnected
	})
}
