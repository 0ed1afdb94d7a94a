package diagnosis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// minNodeFailures is how many attempts must go wrong on a node before it is suspect.
	minNodeFailures = 2
	maxNodesNamed   = 3
	maxTitleRunes   = 160
)

// errors shows the first failure of the task that failed the job, or else the first of all.
func (e *exam) errors() {
	var failed []journal.Run
	for run := range e.runs {
		if run.State() == mrpb.AttemptReport_FAILED && !e.explained[run.Id] {
			failed = append(failed, run)
		}
	}
	fatal := slices.DeleteFunc(slices.Clone(failed), func(run journal.Run) bool { return !e.isFatal(run) })
	switch {
	case len(fatal) > 0:
		e.find(e.failure(fatal[0], len(fatal), len(failed)))
	case e.job.State == api.Failed && !slices.ContainsFunc(e.findings, func(f api.Finding) bool { return f.Fatal }):
		e.jobFailure()
	case len(failed) > 0:
		first := slices.MinFunc(failed, func(a, b journal.Run) int { return a.End(e.now).Compare(b.End(e.now)) })
		e.find(e.failure(first, 1, len(failed)))
	}
}

func (e *exam) failure(run journal.Run, ofTask, ofJob int) api.Finding {
	failure := run.Failure()
	headline, rest := firstLine(failure.GetMessage())
	link := " failed: "
	if strings.Contains(headline, " failed ") {
		link = ": "
	}
	finding := api.Finding{
		Kind: api.ErrorFinding, Fatal: e.isFatal(run), Attempt: run.Id,
		Title:    capitalize(name(run)) + link + headline,
		Evidence: []string{fmt.Sprintf("This was %s, on node %s.", run.Id, run.NodeId)},
		Detail:   strings.TrimSpace(rest + "\n" + failure.GetDetail()),
		Advice:   "The attempt's log may say more: `weft job logs " + run.Id + "`.",
	}
	if run.Type == mrpb.TaskType_MAP {
		finding.Advice = fmt.Sprintf("`weft job replay %s %s` runs the map again on your machine, where you can debug it.", e.job.ID, run.Id)
	}
	if at := failure.GetPosition(); at.GetPath() != "" && run.Plan().Conf[settings.StreamMapper.Key] != "" {
		finding.Evidence = slices.Insert(finding.Evidence, 0,
			fmt.Sprintf("It had read %s as far as offset %d, which may be well ahead of its command.", at.Path, at.Offset))
	} else if at.GetPath() != "" {
		finding.Evidence = slices.Insert(finding.Evidence, 0, fmt.Sprintf("It was reading %s at offset %d.", at.Path, at.Offset))
		finding.Advice += fmt.Sprintf(" If the input is at fault, `%s` lets the job skip bad records.", settings.MaxBadRecords.Key)
	}
	if ofTask > 1 {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("The task failed %d times, and this was the first.", ofTask))
	}
	if ofJob > ofTask {
		finding.Evidence = append(finding.Evidence, console.Count(int64(ofJob), "attempt")+" of the job failed in all.")
	}
	switch _, recovered := run.Winner(); {
	case strings.Contains(failure.GetMessage(), settings.TaskTimeoutMS.Key):
		finding.Advice = fmt.Sprintf("If the work is only slow, report progress by a counter or the status, or raise `%s`.", settings.TaskTimeoutMS.Key)
	case failure.GetPermanent():
		finding.Advice = "No retry could have helped. Mend what the error names, and run the job again."
	case recovered:
		finding.Evidence = append(finding.Evidence, "Another attempt at the task succeeded, so the failure cost only time.")
		finding.Advice = "The cause comes and goes, so look for what the code needs besides its input, such as a service or a clock."
	}
	return finding
}

// jobFailure is for a job that no one task failed.
func (e *exam) jobFailure() {
	headline, rest := firstLine(e.job.Diagnostics)
	finding := api.Finding{
		Kind: api.ErrorFinding, Fatal: true, Title: "The job failed: " + headline, Detail: rest,
		Evidence: []string{"No task's own error ended it."},
		Advice:   "Mend what the error names, and run the job again. The AppMaster's log may say more: `weft job logs " + e.job.ID + "`.",
	}
	if len(e.stages) == 0 {
		finding.Evidence = []string{"It failed before any task had started."}
	}
	for _, master := range e.job.AppMasters {
		if cause, _ := firstLine(master.Diagnostics); cause != "" && cause != headline {
			finding.Evidence = append(finding.Evidence, fmt.Sprintf("AppMaster %d, on node %s: %s", master.Attempt, master.Node, cause))
		}
	}
	e.find(finding)
}

// nodeRecord holds the attempts on one node that show something about it.
type nodeRecord struct {
	succeeded int
	// wrong are lost with their output, or failed at a task that succeeded on another node.
	wrong []journal.Run
}

func (e *exam) failingNodes() {
	nodes := map[string]*nodeRecord{}
	var all nodeRecord
	for run := range e.runs {
		if nodes[run.NodeId] == nil {
			nodes[run.NodeId] = new(nodeRecord)
		}
		for _, record := range []*nodeRecord{nodes[run.NodeId], &all} {
			if run.State() == mrpb.AttemptReport_SUCCEEDED {
				record.succeeded++
			} else if !e.explained[run.Id] && blamesNode(run) {
				record.wrong = append(record.wrong, run)
			}
		}
	}
	named := 0
	for _, id := range slices.Sorted(maps.Keys(nodes)) {
		node := nodes[id]
		wrong, wrongElsewhere, rightElsewhere := len(node.wrong), len(all.wrong)-len(node.wrong), all.succeeded-node.succeeded
		if wrong < minNodeFailures || wrong < node.succeeded || 4*wrongElsewhere >= rightElsewhere || named == maxNodesNamed {
			continue
		}
		named++
		for _, run := range node.wrong {
			e.explained[run.Id] = true
		}
		first := node.wrong[0]
		headline, _ := firstLine(first.Failure().GetMessage())
		e.find(api.Finding{
			Kind: api.BadNodeFinding, Title: "Attempts go wrong on node " + id, Attempt: first.Id, Detail: first.Failure().GetDetail(),
			Evidence: []string{
				fmt.Sprintf("There, %d of %d attempts failed or were lost. On the other nodes, %d of %d did.",
					wrong, wrong+node.succeeded, wrongElsewhere, wrongElsewhere+rightElsewhere),
				fmt.Sprintf("For %s the reason was: %s", name(first), headline),
			},
			Advice: nodeAdvice("that it is up, and its disks and installed programs", id),
		})
	}
}

func blamesNode(run journal.Run) bool {
	switch winner, won := run.Winner(); run.State() {
	case mrpb.AttemptReport_FAILED, mrpb.AttemptReport_LOST, mrpb.AttemptReport_REVOKED:
		return won && winner.NodeId != run.NodeId
	}
	return false
}

func nodeAdvice(what, node string) string {
	return fmt.Sprintf("Check the node: %s. `weft node drain %s` takes it out of service.", what, node)
}

// firstLine cuts a headline from a message. rest holds all that the headline lacks.
func firstLine(message string) (headline, rest string) {
	headline, rest, _ = strings.Cut(strings.TrimSpace(message), "\n")
	if runes := []rune(headline); len(runes) > maxTitleRunes {
		return string(runes[:maxTitleRunes]) + "…", message
	}
	return headline, rest
}

// capitalize is for Weft's own words, which are ASCII.
func capitalize(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
