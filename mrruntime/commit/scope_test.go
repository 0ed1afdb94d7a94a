package commit

import (
	"errors"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
)

func TestAListCannotReachBeyondItsScope(t *testing.T) {
	scope := Scope{JobID: "job_1", Output: "/data/out", Scratch: []string{"/scratch/job_1"}}
	for name, tamper := range map[string]func(*mrpb.CommitList){
		"":                    func(*mrpb.CommitList) {},
		"output":              func(l *mrpb.CommitList) { l.Output = "/data" },
		"job":                 func(l *mrpb.CommitList) { l.JobId = "../.." },
		"owner":               func(l *mrpb.CommitList) { l.Owner = "job_1/../../.." },
		"retired file":        func(l *mrpb.CommitList) { l.Retire[0] = "/data/output" },
		"retired parent":      func(l *mrpb.CommitList) { l.Retire[0] = "/data/out/.." },
		"retired by a link":   func(l *mrpb.CommitList) { l.Retire[0] = "/data/out/link/file" },
		"scratch":             func(l *mrpb.CommitList) { l.Scratch[0] = "/scratch/job_2" },
		"destination":         func(l *mrpb.CommitList) { l.Files[0].Path = "/data/out/../planted" },
		"source":              func(l *mrpb.CommitList) { l.Files[0].Handle = "/daemon/secret" },
		"marker":              func(l *mrpb.CommitList) { l.Success = nil },
		"the marker's source": func(l *mrpb.CommitList) { l.Success.Handle += "/../../../../secret" },
	} {
		list := &mrpb.CommitList{
			FormatVersion: formatVersion, JobId: "job_1", Output: "/data/out", Owner: "job_1/commit_1",
			Retire: []string{"/data/out/old"}, Scratch: []string{"/scratch/job_1"},
			Files:   []*mrpb.StagedFile{{Path: "/data/out/dir/part", Handle: "/data/out/_temporary/job_1/a/1"}},
			Success: &mrpb.StagedFile{Path: "/data/out/_SUCCESS", Handle: "/data/out/_temporary/job_1/commit_1/2"},
		}
		tamper(list)
		encoded, err := proto.Marshal(list)
		if err != nil {
			t.Fatal(err)
		}
		if err := scope.Check(encoded, Decision(encoded)); errors.Is(err, ErrImpossible) != (name != "") {
			t.Errorf("with a changed %q: %v", name, err)
		}
	}
}
