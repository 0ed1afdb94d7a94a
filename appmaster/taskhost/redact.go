package taskhost

import (
	"errors"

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
	d.redactNames(progress.Counters, progress.HeavyKeys)
	d.Umbilical.Report(progress)
}

func (d discreet) redactResult(result *mrpb.Result) {
	if result == nil {
		return
	}
	result.Status = d.secrets.From(result.Status)
	d.redactNames(result.Counters, result.HeavyKeys)
	if failure := result.Failure; failure != nil {
		failure.Message, failure.Detail = d.secrets.From(failure.Message), d.secrets.From(failure.Detail)
	}
}

func (d discreet) redactNames(counters []*mrpb.Counter, keys []*mrpb.HeavyKey) {
	for _, key := range keys {
		key.Key = d.secrets.From(key.Key)
	}
	for _, counter := range counters {
		counter.Group, counter.Name = d.secrets.From(counter.Group), d.secrets.From(counter.Name)
	}
}

// redactError keeps an error that holds no secret as it is, for errors.Is.
func redactError(secrets redact.Secrets, err error) error {
	if masked := secrets.From(err.Error()); masked != err.Error() {
		return errors.New(masked)
	}
	return err
}
