package jobspec

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
)

func TestRefusals(t *testing.T) {
	for want, submission := range map[string]api.Submission{
		"must be one line":         {Name: "a\nb"},
		"path is empty":            {NamedInputs: []api.Input{{Name: "a"}}},
		"NUL":                      {Inputs: []string{"/a\x00"}},
		"longer than":              {Inputs: []string{strings.Repeat("a", 5000)}},
		"key is empty":             {Conf: map[string]string{"": "a"}},
		`reduces is "-1"`:          {Reducers: new(-1)},
		"reducers is 2, but":       {Reducers: new(2), Conf: map[string]string{"mapreduce.job.reduces": "3"}},
		"not a name":               {Env: map[string]string{"A=B": ""}},
		"set by Weft":              {Env: map[string]string{"WEFT_LOG_DIR": "/"}},
		"send it as a file":        {Env: map[string]string{"A": strings.Repeat("a", 128<<10)}},
		`"../a" is not a plain`:    {Files: []api.File{{Name: "../a"}}},
		`".." is not a plain`:      {Archives: []api.File{{Name: ".."}}},
		"job.json is Weft's own":   {Files: []api.File{{Name: "job.json"}}},
		"would both be called lib": {Files: []api.File{{Name: "lib"}}, Archives: []api.File{{Name: "lib"}}},
	} {
		submission.Output = "/out"
		if _, err := FromSubmission(&submission); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASpecSurvivesEncodingAndNamesItsVersion(t *testing.T) {
	spec, err := FromSubmission(&api.Submission{Job: "sort", Inputs: []string{"/é"}, Output: "/out", Reducers: new(0)})
	if err != nil {
		t.Fatal(err)
	}
	content, err := Encode(spec)
	if err != nil {
		t.Fatal(err)
	}
	if decoded, err := Decode(content); err != nil || !proto.Equal(decoded, spec) {
		t.Errorf("got %v, %v", decoded, err)
	}
	_, err = Decode([]byte(`{"formatVersion": 2, "novelty": true}`))
	if err == nil || !strings.Contains(err.Error(), "version 2, and this weft reads version 1") {
		t.Errorf("got %v", err)
	}
}
