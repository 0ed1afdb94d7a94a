package redact

import (
	"strings"
	"testing"
)

func TestSecretsAreMaskedHoweverTheyAreSplit(t *testing.T) {
	secrets := New("hunter2", "hunter22", "two\nlines\n", "1", "")
	const text = `hunhunter2 hunter22 "two\nlines" two` + "\nlines 1 hunter"
	const want = `hun[secret] [secret] "[secret]" [secret] 1 hunter`
	for cut := range len(text) {
		var got strings.Builder
		w := secrets.Writer(&got)
		for _, part := range []string{text[:cut], text[cut:]} {
			if n, err := w.Write([]byte(part)); n != len(part) || err != nil {
				t.Fatal(n, err)
			}
		}
		if err := w.Close(); err != nil || got.String() != want {
			t.Errorf("cut at %d: %q, %v", cut, &got, err)
		}
	}
}
