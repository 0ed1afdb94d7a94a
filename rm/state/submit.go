package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/queues"
)

// Key groups the applications that a submission might attach to.
type Key struct{ User, Name string }

// KeyOf returns a submission's key, if it has an idempotency key or a request ID.
func KeyOf(spec *platformpb.ApplicationSpec) (Key, bool) {
	if spec.GetKey() != "" {
		return Key{spec.User, "key " + spec.Key}, true
	}
	return Key{spec.GetUser(), "request " + spec.GetRequestId()}, spec.GetRequestId() != ""
}

// Attach picks, from the applications with a submission's key, the one that
// the same request made, or else one that has not failed or been killed.
func Attach(spec *platformpb.ApplicationSpec, candidates []*platformpb.Application) *platformpb.Application {
	var found *platformpb.Application
	for _, app := range candidates {
		if spec.RequestId != "" && app.Spec.GetRequestId() == spec.RequestId {
			return app
		}
		if found == nil && (app.Outcome == platformpb.Outcome_UNDECIDED || app.Outcome == platformpb.Outcome_SUCCEEDED) {
			found = app
		}
	}
	return found
}

// CompareIDs orders IDs by age. Both must be spelled as api.AppID.String does,
// where of two numbers the longer is the greater.
func CompareIDs(a, b string) int {
	return cmp.Or(
		cmp.Compare(strings.LastIndexByte(a, '_'), strings.LastIndexByte(b, '_')),
		cmp.Compare(a[:strings.LastIndexByte(a, '_')], b[:strings.LastIndexByte(b, '_')]),
		cmp.Compare(len(a), len(b)),
		cmp.Compare(a, b),
	)
}

// WithKey returns the applications here that have a submission's key.
func (m *Machine) WithKey(spec *platformpb.ApplicationSpec) []*platformpb.Application {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.withKey(spec)
}

func (m *Machine) withKey(spec *platformpb.ApplicationSpec) []*platformpb.Application {
	key, _ := KeyOf(spec)
	var apps []*platformpb.Application
	for _, id := range m.keys[key] {
		apps = append(apps, m.apps[id])
	}
	return apps
}

func (m *Machine) submit(submit *statepb.Submit, now int64) Result {
	spec := submit.Spec
	if app := Attach(spec, m.withKey(spec)); app != nil {
		return Result{Application: app, Attached: true}
	}
	// Whatever finished after the proposer searched history must still be here.
	if _, keyed := KeyOf(spec); keyed && m.finished-submit.FinishedSeen > uint64(len(m.recent)) {
		return Result{Err: ErrStale}
	}
	spec.Queue = queues.Canonical(spec.Queue)
	if err := cmp.Or(m.queues.CheckLeaf(spec.Queue), m.claims.check(spec.Claims), m.checkRoom(submit)); err != nil {
		return Result{Err: err}
	}
	id, err := m.takeID(spec)
	if err != nil {
		return Result{Err: err}
	}
	app := &platformpb.Application{Id: id, Spec: spec, SubmittedUnixMs: now}
	m.add(app)
	return Result{Application: app}
}

func (m *Machine) checkRoom(submit *statepb.Submit) error {
	if unfinished := len(m.apps) - len(m.recent); submit.ClusterLimit > 0 && unfinished >= int(submit.ClusterLimit) {
		return fmt.Errorf("%w: the cluster has %d unfinished applications, and takes no more until one ends", ErrLimit, unfinished)
	}
	own := 0
	for _, app := range m.apps {
		if app.Spec.GetUser() == submit.Spec.User && app.State != platformpb.Application_FINISHED {
			own++
		}
	}
	if submit.UserLimit > 0 && own >= int(submit.UserLimit) {
		return fmt.Errorf("%w: %s has %d unfinished applications, and may submit no more until one ends", ErrLimit, submit.Spec.User, own)
	}
	return nil
}

// restoreGap is more attempts than an application can make. Skipping that many
// numbers keeps clear of the tokens and files of attempts made after a backup.
const restoreGap = MaxAttempts + maxLostAttempts

func (m *Machine) restore(app *platformpb.Application, now int64) Result {
	if known := m.apps[app.Id]; known != nil {
		return Result{Application: known, Attached: true}
	}
	if err := m.claims.check(app.Spec.GetClaims()); err != nil {
		return Result{Err: fmt.Errorf("%s: %w", app.Id, err)}
	}
	// One whose outcome is fixed may have outlived its queue.
	if app.Outcome == platformpb.Outcome_UNDECIDED {
		if err := m.queues.CheckLeaf(app.Spec.GetQueue()); err != nil {
			return Result{Err: fmt.Errorf("%s: %w", app.Id, err)}
		}
		const why = "the cluster was restored from a backup"
		closeAttempt(app, now, why, true)
		app.State = platformpb.Application_PENDING
		app.Attempts = append(app.Attempts, &platformpb.ApplicationAttempt{
			Number: NextAttempt(app) + restoreGap, StartedUnixMs: now, EndedUnixMs: now, Diagnostics: why, Lost: true,
		})
	}
	m.add(app)
	return Result{Application: app}
}

func (m *Machine) add(app *platformpb.Application) {
	m.apps[app.Id] = app
	if key, keyed := KeyOf(app.Spec); keyed {
		m.keys[key] = append(m.keys[key], app.Id)
		slices.SortFunc(m.keys[key], CompareIDs) // the same order after a snapshot
	}
	if app.State == platformpb.Application_FINISHED {
		m.recent = append(m.recent, app.Id)
	} else {
		m.claims.hold(app)
	}
}

func (m *Machine) forgetOldest() {
	oldest := m.recent[0]
	key, _ := KeyOf(m.apps[oldest].Spec)
	if m.keys[key] = slices.DeleteFunc(m.keys[key], func(id string) bool { return id == oldest }); len(m.keys[key]) == 0 {
		delete(m.keys, key)
	}
	delete(m.apps, oldest)
	m.recent = m.recent[1:]
}
