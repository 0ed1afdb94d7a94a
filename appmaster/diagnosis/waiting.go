package diagnosis

import (
	"strings"
	"time"

	"github.com/weftmr/weft/api"
)

// minStall is longer than a healthy job spends between two containers.
const minStall = 2 * time.Second

// remedies goes by the words of the ResourceManager's reason. The first match wins.
var remedies = []struct{ reason, advice string }{
	{"retry its last step", "Mend the storage that the error names. The job then finishes by itself."},
	{"to report", "Start the nodes that are down. Otherwise the job ends once they have timed out."},
	{"has no nodes", "Start a NodeManager. The job then starts by itself."},
	{"no node is in service", "Bring a node back: `weft node list` says what is wrong with each."},
	{"such labels", "Start a node with those labels, or change `mapreduce.job.node-label-expression`."},
	{"no node in service", "Add a node that has what the job needs, or ask for less with `mapreduce.map.memory.mb` and `mapreduce.reduce.memory.mb`."},
	{"preempts borrowers", "Nothing needs doing: the queue gets its guarantee back. A shorter grace period would make that sooner."},
	{" is at ", "Raise that limit with `weft queue`, or run the job in another queue."},
	{"", "Wait for other work to end, raise the job's priority, or add a node. Smaller containers (`mapreduce.map.memory.mb`) fit sooner."},
}

func (e *exam) waiting() {
	job := e.job
	if !strings.HasPrefix(job.Waiting, "waiting ") || strings.HasSuffix(job.Waiting, " to stop") || job.Maps.Running+job.Reduces.Running > 0 {
		return
	}
	since := job.Submitted
	for _, stage := range e.stages {
		if stage.End.After(since) {
			since = stage.End
		}
	}
	if e.now.Sub(since) < minStall {
		return
	}
	finding := api.Finding{Kind: api.WaitingFinding, Title: "The job is held up", Evidence: []string{"It is " + job.Waiting + "."}}
	if job.State == api.Pending {
		finding.Title = "The job cannot start yet"
	}
	for _, remedy := range remedies {
		if strings.Contains(job.Waiting, remedy.reason) {
			finding.Advice = remedy.advice
			break
		}
	}
	e.find(finding)
}
