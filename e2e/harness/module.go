//go:build linux

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// WriteModule makes dir a Go module of a user's own, which takes the SDK from
// the checkout and holds this main.go.
func (s *Sandbox) WriteModule(dir, source string) {
	s.t.Helper()
	const sdk = "github.com/weftmr/weft"
	fromCheckout := func(name string) string {
		content, err := os.ReadFile(filepath.Join(Checkout(s.t), name))
		must(s.t, err)
		return string(content)
	}
	// With the checkout's requirements, building needs nothing that is not in the module cache.
	module := strings.Replace(fromCheckout("go.mod"), "module "+sdk, "module example.org/job", 1)
	s.Write(filepath.Join(dir, "go.mod"), fmt.Sprintf("%s\nrequire %s v0.0.0\n\nreplace %[2]s => %q\n", module, sdk, Checkout(s.t)))
	s.Write(filepath.Join(dir, "go.sum"), fromCheckout("go.sum"))
	s.Write(filepath.Join(dir, "main.go"), source)
}
