package taskhost

import (
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/redact"
	"github.com/weftmr/weft/mrruntime/program"
)

// discreet takes the job's secrets out of what an attempt says of itself.
type discreet struct {
	program.Umbilical
	secrets redact.Secrets
}

func (d discreet) Report(progress *mrpb.Progress) {
	progress.Status = d.secrets.From(progress.Status)
	d.redactCounters(progress.Counters)
	d.Umbilical.Report(progress)
}

func (d discreet) redactResult(result *mrpb.Result) {
	d.redactCounters(result.GetCounters())
	if failure := result.GetFailure(); failure != nil {
		failure.Message, failure.Detail = d.secrets.From(failure.Message), d.secrets.From(failure.Detail)
	}
}

func (d discreet) redactCounters(counters []*mrpb.Counter) {
	for _, counter := range counters {
		counter.Group, counter.Name = d.secrets.From(counter.Group), d.secrets.From(counter.Name)
	}
}
