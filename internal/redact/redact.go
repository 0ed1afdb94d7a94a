// Package redact takes secrets out of text that people will read. It guards
// against accidents, such as a script that prints its environment.
package redact

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[secret]"

// shortest keeps a value such as "1" from riddling a log.
const shortest = 4

// Secrets are the texts to take out, longest first.
type Secrets []string

// New covers each value as it is, without the space around it, and as %q quotes it.
func New(values ...string) Secrets {
	var secrets Secrets
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) >= shortest {
			quoted := strconv.Quote(value)
			secrets = append(secrets, value, quoted[1:len(quoted)-1])
		}
	}
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return slices.Compact(secrets)
}

// From returns text with every secret masked.
func (s Secrets) From(text string) string {
	if len(s) == 0 {
		return text
	}
	var masked strings.Builder
	w := s.Writer(&masked)
	_, _ = io.WriteString(w, text) // a Builder takes everything
	_ = w.Close()
	return masked.String()
}

// Writer masks secrets however they are split among writes. It holds back only
// what may be the start of one, until Close, which leaves to open.
func (s Secrets) Writer(to io.Writer) io.WriteCloser {
	w := &writer{secrets: s, to: to}
	for _, secret := range s {
		w.starts[secret[0]] = true
	}
	return w
}

type writer struct {
	secrets Secrets
	starts  [256]bool
	to      io.Writer
	held    []byte
}

func (w *writer) Write(p []byte) (int, error) {
	if len(w.secrets) == 0 {
		return w.to.Write(p)
	}
	w.held = append(w.held, p...)
	return len(p), w.release(false)
}

func (w *writer) Close() error { return w.release(true) }

func (w *writer) release(atEnd bool) error {
	var out bytes.Buffer
	rest := w.held
	for len(rest) > 0 {
		length := w.secretAt(rest, atEnd)
		if length > len(rest) {
			break
		}
		if length > 0 {
			out.WriteString(Mask)
		} else {
			out.WriteByte(rest[0])
		}
		rest = rest[max(length, 1):]
	}
	w.held = append(w.held[:0], rest...)
	_, err := out.WriteTo(w.to)
	return err
}

// secretAt is the length of the longest secret that text starts with or, unless
// it is the end, may turn out to.
func (w *writer) secretAt(text []byte, atEnd bool) int {
	if !w.starts[text[0]] {
		return 0
	}
	for _, secret := range w.secrets {
		n := min(len(secret), len(text))
		if string(text[:n]) == secret[:n] && (n == len(secret) || !atEnd) {
			return len(secret)
		}
	}
	return 0
}
