package rm

import (
	"testing"
	"time"

	"github.com/weftmr/weft/api/platformpb"
)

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

func TestAPendingApplicationWaitsForADrainedNodeThatItNeeds(t *testing.T) {
	r := startRig(t, 1)
	nodes := []*fakeNode{r.addNode("leaves"), r.addNode("stays")}
	r.check(r.leader().Drain(r.ctx, "leaves"))
	nodes[1].do(func() { nodes[1].status.Problem = "disk full"; nodes[1].sendStatus() })
	r.until("neither takes work", func() bool { return must(r.leader().Nodes(r.ctx))[1].State == NodeUnhealthy })
	spec := newSpec()
	spec.LargestContainer = resources(4000, 900) // fits only on another node than its AppMaster's
	id := r.submit(spec)
	nodes[0].silent.Store(true)
	nodes[0].do(func() { r.check(nodes[0].stream.CloseSend()) })
	r.until("the node has left", func() bool { return len(must(r.leader().Nodes(r.ctx))) == 1 })
	r.advance(time.Second)
	r.advance(2 * time.Minute)
	r.addNode("leaves")
	r.addNode("stays")
	r.await(id, func(app Application) bool { return app.State == platformpb.Application_RUNNING })
}
