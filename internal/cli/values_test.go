package cli

import (
	"testing"

	"github.com/spf13/pflag"
)

func TestFlagValues(t *testing.T) {
	const refused = ""
	for value, cases := range map[pflag.Value]map[string]string{
		new(memorySize): {
			"512": "512", "512m": "512", "4G": "4096", "1.5GiB": "1536", "2 GB": "2048", "1t": "1048576",
			"": refused, "0": refused, "-1g": refused, "4": refused, "4k": refused, "4294967296": refused, "1e3": refused,
		},
		new(vcores):        {"2": "2", "0.9": "0.9", "0": refused, "NaN": refused, "Inf": refused, "two": refused},
		count{new(int), 7}: {"1": "1", "7": "7", "0": refused, "8": refused, "1.5": refused},
	} {
		for text, want := range cases {
			got := refused
			if value.Set(text) == nil {
				got = value.String()
			}
			if got != want {
				t.Errorf("the %s %q reads as %q, want %q", value.Type(), text, got, want)
			}
		}
	}
}
