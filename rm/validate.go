package rm

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/state"
)

const (
	maxMessageBytes = 64 << 20
	// With the diagnostics of every attempt, a record stays a small Raft entry.
	maxSpecBytes        = 256 << 10
	maxDiagnosticsBytes = 16 << 10
	maxLaunchBytes      = 1 << 20
	maxReportBytes      = 1 << 20
	maxNameBytes        = 255
	maxAsks             = 256
	maxPreferences      = 1000
	maxNamed            = 16
	// maxAmount keeps sums over a whole cluster from overflowing.
	maxAmount  = 1 << 40
	maxTimeout = 100 * 365 * 24 * time.Hour
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// clip keeps the start of long diagnostics, with the cause, and the end, with the log.
func clip(diagnostics string) string {
	if len(diagnostics) <= maxDiagnosticsBytes {
		return diagnostics
	}
	const gap = "\n…\n"
	half := (maxDiagnosticsBytes - len(gap)) / 2
	return strings.ToValidUTF8(diagnostics[:half]+gap+diagnostics[len(diagnostics)-half:], "")
}

func validateResources(what string, r *platformpb.Resources, least int64) error {
	if min(r.GetMemoryMb(), r.GetMillicores()) < least || max(r.GetMemoryMb(), r.GetMillicores()) > maxAmount {
		return invalid("%s has %d MB and %d millicores; each must be from %d to %d", what, r.GetMemoryMb(), r.GetMillicores(), least, maxAmount)
	}
	if len(r.GetNamed()) > maxNamed {
		return invalid("%s has %d kinds of countable resource, and the limit is %d", what, len(r.Named), maxNamed)
	}
	for name, amount := range r.GetNamed() {
		if err := api.CheckLabel(name); err != nil {
			return invalid("%s: %v", what, err)
		}
		if amount < 0 || amount > maxAmount {
			return invalid("%s has %d %s, which must be from 0 to %d", what, amount, name, maxAmount)
		}
	}
	return nil
}

func validateSize(what string, message proto.Message, limit int) error {
	if size := proto.Size(message); size > limit {
		return invalid("%s takes %d bytes, and the limit is %d", what, size, limit)
	}
	return nil
}

func validateSpec(spec *platformpb.ApplicationSpec) error {
	switch {
	case len(spec.GetMaster().GetCommand()) == 0:
		return invalid("the application has no command for its AppMaster")
	case spec.MaxAttempts < 0 || spec.MaxAttempts > state.MaxAttempts:
		return invalid("an application may have up to %d attempts, not %d", state.MaxAttempts, spec.MaxAttempts)
	case spec.TimeoutMs < 0 || spec.TimeoutMs > maxTimeout.Milliseconds():
		return invalid("a timeout of %d ms is negative or over 100 years", spec.TimeoutMs)
	}
	for _, path := range spec.Claims {
		if !strings.Contains(path, "/") {
			return invalid("the claim %q is not an absolute path", path)
		}
	}
	return cmp.Or(
		validateSize("the application's description", spec, maxSpecBytes),
		validateNeeds(spec),
	)
}

func validateNeeds(spec *platformpb.ApplicationSpec) error {
	return cmp.Or(
		validateResources("the AppMaster", spec.MasterResources, 1),
		validateResources("the largest container", spec.LargestContainer, 0),
		validateSelector(spec.Labels),
	)
}

func validateSelector(labels string) error {
	if err := api.Selector(labels).Check(); err != nil {
		return invalid("%v", err)
	}
	return nil
}

func validateReport(report *platformpb.NodeReport) error {
	if report.GetNodeId() == "" {
		return invalid("a node's first message must be a report with its ID")
	}
	for _, c := range report.Containers {
		if c.NodeId != report.NodeId {
			return invalid("node %s reports %s, which was granted on node %s", report.NodeId, c.Id, c.NodeId)
		}
	}
	return validateResources("node "+report.NodeId, report.Capacity, 1)
}

func validateHello(hello *platformpb.MasterHello) error {
	if hello == nil {
		return invalid("an AppMaster's first message must be a hello")
	}
	for _, c := range hello.Containers {
		if err := validateResources(c.Id, c.Resources, 1); err != nil {
			return err
		}
	}
	return nil
}

func validateMasterMessage(message *platformpb.MasterMessage) error {
	switch body := message.Body.(type) {
	case *platformpb.MasterMessage_Hello:
		return invalid("only a stream's first message may be a hello")
	case *platformpb.MasterMessage_Demand:
		return validateAsks(body.Demand.Asks)
	case *platformpb.MasterMessage_Launch:
		if len(body.Launch.Spec.GetCommand()) == 0 {
			return invalid("the launch of %s has no command", body.Launch.ContainerId)
		}
		return validateSize("a launch", body.Launch, maxLaunchBytes)
	case *platformpb.MasterMessage_Report:
		return validateSize("a report", body.Report, maxReportBytes)
	}
	return nil
}

func validateAsks(asks []*platformpb.Ask) error {
	if len(asks) > maxAsks {
		return invalid("a demand has %d asks, and the limit is %d", len(asks), maxAsks)
	}
	seen := map[int32]bool{}
	for _, ask := range asks {
		if seen[ask.Id] {
			return invalid("a demand has two asks with the ID %d", ask.Id)
		}
		seen[ask.Id] = true
		if err := validateResources(fmt.Sprint("ask ", ask.Id), ask.Resources, 1); ask.Total > 0 && err != nil {
			return err
		}
		if len(ask.Preferences) > maxPreferences {
			return invalid("ask %d prefers %d places, and the limit is %d", ask.Id, len(ask.Preferences), maxPreferences)
		}
		if err := validateSelector(ask.Labels); err != nil {
			return err
		}
	}
	return nil
}

func validateFileName(name string) error {
	if !fs.ValidPath(name) || name == "." || len(name) > maxNameBytes || strings.ContainsRune(name, 0) {
		return invalid("%q is not a relative path of up to %d bytes", name, maxNameBytes)
	}
	return nil
}
