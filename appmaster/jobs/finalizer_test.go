package jobs

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/commit"
	"github.com/weftmr/weft/rm"
)

// leftovers is what a pipeline's tasks had written when its outcome was fixed.
type leftovers struct {
	Finalizer
	app     rm.Application
	output  string
	scratch string
}

func leave(t *testing.T, outcome platformpb.Outcome) leftovers {
	clusterStore, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	l := leftovers{Finalizer: Finalizer{clusterStore}, output: filepath.Join(t.TempDir(), "out")}
	l.scratch = filepath.Join(scratchIn(clusterStore.DataDir()), "job_1_0001")
	l.app.Application = &platformpb.Application{
		Id: "application_1_0001", Outcome: outcome, Spec: &platformpb.ApplicationSpec{Claims: []string{l.output}},
	}
	if err := errors.Join(os.MkdirAll(l.scratch+"/step", 0o777), os.MkdirAll(l.output+"/_temporary/job_1_0001/attempt", 0o777)); err != nil {
		t.Fatal(err)
	}
	return l
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestOnlyAFailureKeepsScratchAndOnlyUntilItExpires(t *testing.T) {
	for outcome, kept := range map[platformpb.Outcome]bool{platformpb.Outcome_KILLED: false, platformpb.Outcome_FAILED: true} {
		l := leave(t, outcome)
		for range 2 {
			if err := l.Finalize(t.Context(), l.app); err != nil || exists(l.output) || exists(l.scratch) != kept {
				t.Errorf("%v: output %v, scratch %v, error %v", outcome, exists(l.output), exists(l.scratch), err)
			}
		}
		if err := l.Expire(t.Context(), &platformpb.Application{Id: l.app.Id}); err != nil || exists(l.scratch) {
			t.Errorf("%v: scratch outlived its job: %v", outcome, err)
		}
	}
}

func TestTidyingTakesOnlyWhatTheJobStaged(t *testing.T) {
	l := leave(t, platformpb.Outcome_SUCCEEDED)
	other := l.output + "/_temporary/job_1_0002"
	if err := errors.Join(os.Mkdir(other, 0o777), l.Tidy(t.Context(), l.app)); err != nil || exists(l.output+"/_temporary/job_1_0001") || !exists(other) {
		t.Errorf("the other job's staging is there: %v; error %v", exists(other), err)
	}
	if err := errors.Join(os.RemoveAll(l.output+"/_temporary"), l.Tidy(t.Context(), l.app)); err != nil || !exists(l.output) {
		t.Errorf("the user's empty directory is there: %v; error %v", exists(l.output), err)
	}
}

func TestADecisionWithoutItsListFailsForGood(t *testing.T) {
	l := leave(t, platformpb.Outcome_SUCCEEDED)
	l.app.CommitDecision = "lost"
	if err := l.Finalize(t.Context(), l.app); !errors.Is(err, rm.ErrPermanent) || exists(l.output) {
		t.Errorf("output %v, error %v", exists(l.output), err)
	}
}

func TestACommitListIsNotTrusted(t *testing.T) {
	l := leave(t, platformpb.Outcome_SUCCEEDED)
	bystander := t.TempDir()
	list, err := commit.Prepare(t.Context(), commit.Request{JobID: "job_1_0001", Output: l.output, Scratch: []string{bystander}})
	if err != nil {
		t.Fatal(err)
	}
	l.app.CommitDecision = commit.Decision(list)
	if err := l.complete(t.Context(), l.app.Application, list); !errors.Is(err, commit.ErrImpossible) || !exists(bystander) {
		t.Errorf("the other directory is there: %v; error %v", exists(bystander), err)
	}
}
