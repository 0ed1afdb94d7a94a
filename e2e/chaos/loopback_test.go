//go:build linux && !netns

package chaos

import (
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

func TestMain(m *testing.M) { harness.MainWaiting(m, concurrentRuns) }

func newNetwork(*testing.T) Network { return newLoopback() }
