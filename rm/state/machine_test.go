package state

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
)

func marshal(message proto.Message) []byte {
	data, err := proto.Marshal(message)
	if err != nil {
		panic(err)
	}
	return data
}

func apply(m *Machine, entry *statepb.Entry) Result {
	entry.Version, entry.Term = Version, 1
	return m.Apply(&raft.Log{Term: 1, Data: marshal(entry)}).(Result)
}

func submission(spec *platformpb.ApplicationSpec, seen uint64) *statepb.Entry {
	return &statepb.Entry{Change: &statepb.Entry_Submit{Submit: &statepb.Submit{Spec: spec, FinishedSeen: seen}}}
}

// step makes the entry that a word names, such as "start1" or "kill".
func step(app *platformpb.Application, word string) *statepb.Entry {
	entry := &statepb.Entry{ApplicationId: app.Id}
	verb, attempt := strings.TrimRight(word, "123"), int32(word[len(word)-1]-'0')
	switch verb {
	case "start":
		entry.Change = &statepb.Entry_StartAttempt{StartAttempt: &platformpb.Container{ApplicationAttempt: attempt}}
	case "crash", "lose":
		entry.Change = &statepb.Entry_EndAttempt{EndAttempt: &statepb.EndAttempt{Attempt: attempt, Lost: verb == "lose"}}
	case "commit", "commitOther":
		entry.Change = &statepb.Entry_Commit{Commit: &statepb.Commit{Attempt: attempt, Decision: verb}}
	case "succeed":
		entry.Change = &statepb.Entry_Conclude{Conclude: &statepb.Conclude{Attempt: attempt, Outcome: platformpb.Outcome_SUCCEEDED}}
	case "fail":
		entry.Change = &statepb.Entry_Conclude{Conclude: &statepb.Conclude{Attempt: attempt, Outcome: platformpb.Outcome_FAILED}}
	case "kill":
		entry.Change = &statepb.Entry_Conclude{Conclude: &statepb.Conclude{Outcome: platformpb.Outcome_KILLED}}
	case "finish":
		record := proto.CloneOf(app)
		record.State = platformpb.Application_FINISHED
		entry.Change = &statepb.Entry_Finish{Finish: record}
	}
	return entry
}

func TestLifecycle(t *testing.T) {
	for _, test := range []struct {
		steps   string
		lastErr error
		outcome platformpb.Outcome
	}{
		{"start1 commit1 commit1 succeed1 succeed1", nil, platformpb.Outcome_SUCCEEDED},
		{"start1 commit1 kill", ErrTooLate, platformpb.Outcome_UNDECIDED},
		{"start1 kill kill commit1", ErrSuperseded, platformpb.Outcome_KILLED},
		{"start1 kill succeed1", ErrSuperseded, platformpb.Outcome_KILLED},
		{"start1 succeed1 kill", ErrTooLate, platformpb.Outcome_SUCCEEDED},
		{"start1 crash1 start2 commit1", ErrSuperseded, platformpb.Outcome_UNDECIDED},
		{"start1 crash1 crash1", ErrSuperseded, platformpb.Outcome_UNDECIDED},
		{"start1 crash1 start1", ErrStale, platformpb.Outcome_UNDECIDED},
		{"start1 crash1 start2 crash2", nil, platformpb.Outcome_FAILED},
		{"start1 lose1 start2 crash2 start3", nil, platformpb.Outcome_UNDECIDED},
		{"start1 commit1 crash1 start2 commit2 commitOther2", ErrTooLate, platformpb.Outcome_UNDECIDED},
		{"start1 commit1 crash1 start2 crash2", nil, platformpb.Outcome_SUCCEEDED},
		{"start1 commit1 fail1 fail1", nil, platformpb.Outcome_SUCCEEDED},
		{"kill start1", ErrStale, platformpb.Outcome_KILLED},
		{"start1 finish", ErrStale, platformpb.Outcome_UNDECIDED},
	} {
		m := New()
		result := apply(m, submission(new(platformpb.ApplicationSpec), 0))
		for word := range strings.FieldsSeq(test.steps) {
			if result.Err != nil {
				t.Errorf("%s: before %s: %v", test.steps, word, result.Err)
			}
			result = apply(m, step(result.Application, word))
		}
		if !errors.Is(result.Err, test.lastErr) || result.Application.Outcome != test.outcome {
			t.Errorf("%s: got %v and %v", test.steps, result.Application.Outcome, result.Err)
		}
	}
}

// A machine that goes through a snapshot at any point must stay the same as one
// that does not, and claims must be refused exactly when they overlap.
func TestSnapshotsAndClaims(t *testing.T) {
	words := strings.Fields("start1 start2 crash1 lose2 commit1 succeed1 kill finish finish")
	paths := []string{"/", "/a", "/a/b", "/a/b/c", "/a/c", "/a-b", "/a.b/c", "/ab", "/b"}
	within := func(below, above string) bool {
		for ; below != above && below != "/"; below = path.Dir(below) {
		}
		return below == above
	}
	rapid.Check(t, func(t *rapid.T) {
		m, twin := New(), New()
		both := func(entry *statepb.Entry) Result {
			apply(twin, entry)
			return apply(m, entry)
		}
		export := func(m *Machine) *statepb.Snapshot {
			image, _ := m.Export()
			return image
		}
		t.Repeat(map[string]func(*rapid.T){
			"submit": func(t *rapid.T) {
				claim := rapid.SampledFrom(paths).Draw(t, "claim")
				taken := slices.ContainsFunc(m.Applications(), func(app *platformpb.Application) bool {
					held := app.Spec.Claims[0]
					return app.State != platformpb.Application_FINISHED && (within(claim, held) || within(held, claim))
				})
				spec := &platformpb.ApplicationSpec{Claims: []string{claim}, Key: rapid.SampledFrom([]string{"", "", "k"}).Draw(t, "key")}
				if result := both(submission(spec, m.Finished())); !result.Attached && errors.Is(result.Err, ErrClaimed) != taken {
					t.Fatalf("claiming %s gave %v", claim, result.Err)
				}
			},
			"advance": func(t *rapid.T) {
				if apps := m.Applications(); len(apps) > 0 {
					both(step(rapid.SampledFrom(apps).Draw(t, "app"), rapid.SampledFrom(words).Draw(t, "step")))
				}
			},
			"snapshot": func(t *rapid.T) {
				if err := twin.Restore(io.NopCloser(bytes.NewReader(marshal(export(twin))))); err != nil {
					t.Fatal(err)
				}
			},
			"": func(t *rapid.T) {
				if !proto.Equal(export(m), export(twin)) {
					t.Fatalf("%v differs from %v", export(m), export(twin))
				}
			},
		})
	})
}

func TestKeyThatLeftDuringASubmissionIsLookedUpAgain(t *testing.T) {
	m := New()
	for i := range recentLimit + 1 {
		result := apply(m, submission(&platformpb.ApplicationSpec{Key: fmt.Sprint(i)}, m.Finished()))
		for _, word := range []string{"start1", "succeed1", "finish"} {
			result = apply(m, step(result.Application, word))
		}
	}
	if result := apply(m, submission(&platformpb.ApplicationSpec{Key: "0"}, 0)); !errors.Is(result.Err, ErrStale) {
		t.Errorf("got %+v", result)
	}
	if len(m.apps) != recentLimit || len(m.keys) != recentLimit {
		t.Errorf("%d applications and %d keys are kept", len(m.apps), len(m.keys))
	}
}

func TestEntryOfAnotherTermIsRefused(t *testing.T) {
	entry := submission(new(platformpb.ApplicationSpec), 0)
	entry.Version, entry.Term = Version, 1
	if result := New().Apply(&raft.Log{Term: 3, Data: marshal(entry)}).(Result); !errors.Is(result.Err, ErrStale) {
		t.Errorf("got %+v", result)
	}
}

func TestUnknownVersionHaltsTheMachine(t *testing.T) {
	future := marshal(&statepb.Versioned{Version: 7})
	for _, feed := range []func(*Machine){
		func(m *Machine) { m.Apply(&raft.Log{Data: future}) },
		func(m *Machine) { _ = m.Restore(io.NopCloser(bytes.NewReader(future))) },
	} {
		m := New()
		feed(m)
		if err := <-m.Halted(); !strings.Contains(err.Error(), "version 7, and this weft reads version 1") {
			t.Errorf("got %v", err)
		}
		if _, err := m.Snapshot(); err == nil || apply(m, submission(new(platformpb.ApplicationSpec), 0)).Err == nil {
			t.Error("the machine went on")
		}
	}
}

func TestCompareIDs(t *testing.T) {
	ids := []api.AppID{{Cluster: 9, Sequence: 9999}, {Cluster: 9, Sequence: 10000}, {Cluster: 10, Sequence: 1}, {Cluster: 11}}
	if !slices.IsSortedFunc(ids, func(a, b api.AppID) int { return CompareIDs(a.String(), b.String()) }) {
		t.Error("IDs are not ordered by number")
	}
}
