package web_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
)

func TestQueuesChange(t *testing.T) {
	t.Parallel()
	c, ctx := newCluster(t, 1), t.Context()
	etl := api.QueueDefinition{Name: "etl", GuaranteePercent: 50, MaximumPercent: 75, UserLimitPercent: 25, Policy: "fifo", Grace: "30s", Viewers: []string{"*"}}
	check(t, c.ReplaceQueues(ctx, []api.QueueDefinition{etl, {Name: "etl.daily"}, {Name: "default"}}))
	if list := must(c.Queues(ctx)); len(list) != 3 || !reflect.DeepEqual(list[1].QueueDefinition, etl) || list[1].Leaf || !list[2].Leaf {
		t.Errorf("the queues are %+v", list)
	}
	wantRefusal(t, c.PutQueue(ctx, api.QueueDefinition{Name: "ml", GuaranteePercent: 60}), api.CodeInvalid, "110% of the cluster")
	wantRefusal(t, c.RemoveQueue(ctx, "etl"), api.CodeInvalid, "etl.daily would have no parent")
	wantRefusal(t, c.RemoveQueue(ctx, "ml"), api.CodeNotFound, "ml")
	wantError(t, c.members[0].send(http.MethodPut, "/api/v1/queues/ml", `{"name": "etl"}`), api.CodeInvalid, "the path names")
	wantError(t, c.members[0].send(http.MethodPut, "/api/v1/queues/ml", `{"maximumPercent": "9"}`), api.CodeInvalid, "a number belongs")
	check(t, c.RemoveQueue(ctx, "etl.daily"))

	c.addNode()
	if got := must(c.Queues(ctx))[1]; got.Guarantee.VCores != 1 || got.Maximum.MemoryMB != 3072 || !got.Leaf {
		t.Errorf("with a node, etl is %+v", got)
	}
}

func TestAJobChangesItsQueueAndPriority(t *testing.T) {
	t.Parallel()
	c, ctx := newCluster(t, 1), t.Context()
	check(t, c.PutQueue(ctx, api.QueueDefinition{Name: "small", MaximumPercent: 1}))
	c.addNode()
	submit := func(output, line string) string {
		request := c.counting(output, line)
		request.Queue = "small"
		return must(c.Submit(ctx, request)).ID
	}
	submit("first", "hang")
	id := submit("second", "a")
	if why := must(c.Job(ctx, id)).Waiting; !strings.Contains(why, "queue small is at its maximum: 0.9 of 0.02 vcores") {
		t.Errorf("the second job is %q", why)
	}

	check(t, c.SetPriority(ctx, id, -3))
	wantRefusal(t, c.SetPriority(ctx, id, 1<<31), api.CodeInvalid, "priority")
	wantRefusal(t, c.Move(ctx, id, "large"), api.CodeInvalid, "default, small")
	check(t, c.Move(ctx, id, "root.default"))
	if job := must(c.Wait(ctx, id)); job.Queue != "default" || job.Priority != -3 {
		t.Errorf("it ended in %s with priority %d", job.Queue, job.Priority)
	}
	wantRefusal(t, c.Move(ctx, id, "small"), api.CodeConflict, "")
}
