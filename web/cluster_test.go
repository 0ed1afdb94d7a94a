package web_test

import (
	"bytes"
	"errors"
	"net"
	"net/http"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
)

func TestNodes(t *testing.T) {
	t.Parallel()
	c, ctx := newCluster(t, 1), t.Context()
	node := c.addNode()
	capacity := api.Resources{MemoryMB: 4096, VCores: 2}
	got := must(c.Cluster(ctx))
	if got.Nodes != 1 || !reflect.DeepEqual(got.Capacity, capacity) || got.Platform != runtime.GOOS+"/"+runtime.GOARCH || !slices.Equal(got.Builtins, []string{"count", "twice"}) {
		t.Errorf("the cluster is %+v", got)
	}
	if nodes := must(c.Nodes(ctx)); !reflect.DeepEqual(nodes, []api.Node{{ID: node.ID(), URL: node.URL(), State: "RUNNING", Capacity: capacity}}) {
		t.Errorf("nodes are %+v", nodes)
	}
	check(t, c.Drain(ctx, node.ID()))
	<-node.Drained()
}

func TestMembersAndBackup(t *testing.T) {
	t.Parallel()
	c, ctx := newCluster(t, 1), t.Context()
	job := must(c.Submit(ctx, c.counting("out", "a")))
	var backup bytes.Buffer
	check(t, c.Backup(ctx, &backup))
	if restored := must(newCluster(t, 1).members[0].rm.Restore(ctx, &backup)); len(restored) != 1 {
		t.Errorf("the backup held %v, not %s", restored, job.ID)
	}

	joiner := c.startMember(must(net.Listen("tcp", "127.0.0.1:0"))).rm.Address()
	check(t, c.AddMember(ctx, joiner))
	if members := must(c.Members(ctx)); len(members) != 2 {
		t.Errorf("after adding one, members are %+v", members)
	}
	check(t, c.RemoveMember(ctx, joiner))
	if members := must(c.Members(ctx)); len(members) != 1 || !members[0].Leader {
		t.Errorf("after removing it, members are %+v", members)
	}
	wantRefusal(t, c.RemoveMember(ctx, c.peers[0]), api.CodeConflict, "")
}

func TestAnyMemberServesUntilTheQuorumIsLost(t *testing.T) {
	t.Parallel()
	c, ctx := newCluster(t, 3), t.Context()
	id := must(c.Submit(ctx, c.counting("out", "a"))).ID
	for _, m := range c.members {
		if job := must(must(client.New(m.url, token)).Job(ctx, id)); job.TrackingURL != m.url+"/jobs/"+id {
			t.Errorf("%s gives the tracking URL %s", m.url, job.TrackingURL)
		}
	}
	watching, ended := make(chan struct{}, 1), make(chan *api.Job, 1)
	go func() {
		job, _ := c.Watch(ctx, id, func(*api.Job) {
			select {
			case watching <- struct{}{}:
			default:
			}
		})
		ended <- job
	}()
	<-watching

	leader := slices.Index(c.peers, must(c.Cluster(ctx)).Leader)
	c.members[leader].stop()
	must(c.Kill(ctx, id))
	if job := <-ended; job == nil || job.State != api.Killed {
		t.Errorf("across a failover, the watch ended with %+v", job)
	}

	c.members[(leader+1)%3].stop()
	last := c.members[(leader+2)%3]
	eventually(t, "the last member to lose its leader", func() bool { return last.send("GET", "/readyz", "").status != http.StatusOK })
	wantError(t, last.send("GET", "/api/v1/jobs/"+id, ""), api.CodeUnavailable, "")
	wantError(t, last.send("GET", "/api/v1/jobs/"+id, "", "Authorization", ""), api.CodeUnauthorized, "")
	for _, path := range []string{"/healthz", "/metrics"} {
		if got := last.send("GET", path, ""); got.status != http.StatusOK {
			t.Errorf("without a quorum, %s gives %v", path, got)
		}
	}
	c.Patience = 0
	if _, err := c.Submit(ctx, c.counting("more", "a")); !errors.Is(err, client.ErrOutcomeUnknown) {
		t.Errorf("without a quorum, got %v", err)
	}
}
