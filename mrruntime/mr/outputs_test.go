package mr_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/mrtest"
)

var byValue = mr.Write(format.Text[string, string]()).Route(func(_, value string) string { return value })

func TestRoutesToMoreDirectoriesThanStayOpen(t *testing.T) {
	var input strings.Builder
	want := map[string]string{}
	for i := range 2000 {
		dir := fmt.Sprintf("y=%d/d=%d", i%3, i%20)
		line := fmt.Sprintf("%04d\t%s\n", i, dir)
		input.WriteString(line)
		want[dir+"/part-r-00000"] += line
	}
	mrtest.Run(t, mr.New("route", pairs, byValue), mrtest.Text(input.String())).WantFiles(want)
}

func TestRoutesStayInsideTheOutputAndVisible(t *testing.T) {
	for _, dir := range []string{"..", "a/../../b", "/etc", "a//b", "_temporary", ".hidden", "a/"} {
		wantFailure(t, mr.New("route", pairs, byValue), "k\t"+dir+"\n", nil, fmt.Sprintf("routed to %q", dir))
	}
}

var long = mr.NamedOutput("long", format.Text[mr.None, string]())

func sieve(ctx *mr.Context, _ int64, line string, emit mr.Emit[string, mr.None]) error {
	switch {
	case line == "bad":
		return ctx.Skip(line, errors.New("unfit"))
	case len(line) > 3:
		long.WriteIn(ctx, "sub", mr.None{}, line)
	default:
		emit(line, mr.None{})
	}
	return nil
}

func TestBadRecordsFailTheJobUnlessAllowed(t *testing.T) {
	job, input := mr.New("sieve", mr.Map(sieve), nil), "a\nbad\nb\nbad\n"
	allow := func(n string) mrtest.Option { return mrtest.Set("weft.input.bad-records.max", n) }
	wantFailure(t, job, input, nil, `bad record "bad": unfit`, "input-0", "offset 2")
	wantFailure(t, job, input, []mrtest.Option{allow("1")}, "offset 8")
	wantFailure(t, job, input, []mrtest.Option{allow("1"), splitSize(6)}, "weft.input.bad-records.max")

	result := mrtest.Run(t, job, mrtest.Text(input), allow("2"))
	result.Want("a\nb\n")
	saved := result.Files["_bad_records/part-m-00000"]
	if !strings.Contains(saved, `input-0","offset":2,"error":"unfit","record":"bad"}`) || strings.Count(saved, "\n") != 2 {
		t.Errorf("saved %q", saved)
	}
	if count := result.Counter(counters.BadRecords.Group, counters.BadRecords.Name); count != 2 {
		t.Errorf("counted %d", count)
	}
}

func TestEarlierStepsSideFilesReachTheOutput(t *testing.T) {
	again := mr.New("again", mr.Read[string, mr.None](nil), nil)
	job := mr.Pipeline("three", mr.New("sieve", mr.Map(sieve), nil), again.Reducers(0), again)
	result := mrtest.Run(t, job, mrtest.Text("b\nlonger\nbad\na\n"), mrtest.Set("weft.input.bad-records.max", "1"))
	if !strings.Contains(result.Files["_bad_records/part-s1-m-00000"], "unfit") {
		t.Errorf("the bad record is missing from %q", result.Files)
	}
	delete(result.Files, "_bad_records/part-s1-m-00000")
	result.WantFiles(map[string]string{"part-r-00000": "a\nb\n", "sub/long-s1-m-00000": "longer\n"})
}

func TestProfilesAreSavedBesideTheParts(t *testing.T) {
	result := mrtest.Run(t, mr.New("profiled", pairs, nil), mrtest.Text("k\tv\n"), mrtest.Set("mapreduce.task.profile", "true"))
	result.Want("k\tv\n")
	profiles := 0
	for name, content := range result.Files {
		if strings.HasPrefix(name, "_profiles/attempt_") && strings.HasPrefix(content, "\x1f\x8b") {
			profiles++
		}
	}
	if profiles != 4 {
		t.Errorf("a map and a reducer saved %d profiles", profiles)
	}
}
