package pages

import (
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/weftmr/weft/api"
)

func TestRunningAgainChangesNothing(t *testing.T) {
	value := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("\"\\t=a \t\r\n\u00a0"))))
	pairs := rapid.MapOf(rapid.StringMatching(`[a-zA-Z_.]{1,8}`), value)
	rapid.Check(t, func(t *rapid.T) {
		want := &api.Submission{
			Program: "sha", Output: "/out", Overwrite: rapid.Bool().Draw(t, "overwrite"), Name: "n", Queue: "q", Timeout: "1h0m0s",
			Conf: pairs.Draw(t, "conf"), Env: pairs.Draw(t, "env"),
			NamedInputs: []api.Input{{Path: "/dt=" + value.Draw(t, "path")}, {Name: "orders", Path: "s3://b/" + value.Draw(t, "named")}},
			Files:       []api.File{{Name: "a", SHA256: "1", Executable: true}}, Archives: []api.File{{Name: "b", SHA256: "2"}},
		}
		f := formOf(want)
		for _, values := range f.Values {
			values[0] = strings.ReplaceAll(values[0], "\n", "\r\n") // as browsers send them
		}
		got, err := f.submission()
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestBadLinesAreNamedAndNotRepeated(t *testing.T) {
	_, err := form{url.Values{"secrets": {"A=1\r\nhunter2"}}}.submission()
	if err == nil || err.Error() != "line 2 of the secrets is not NAME=VALUE" {
		t.Errorf("got %v", err)
	}
}

func TestSigningInLeadsOnlyHere(t *testing.T) {
	for next, want := range map[string]string{
		"/jobs?q=a%2Fb": "/jobs?q=a%2Fb", "": "/", "//other.invalid": "/", `/\other.invalid`: "/", "https://other.invalid": "/", "/\t/other.invalid": "/",
	} {
		if got := localPath(next); got != want {
			t.Errorf("%q leads to %q, want %q", next, got, want)
		}
	}
}
