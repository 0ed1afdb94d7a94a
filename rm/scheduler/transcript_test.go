package scheduler

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// A transcript is commands, each followed by its indented actions. Sizes are
// MB/MILLICORES, applications a1, a2, … and containers c1, c2, … in order of grant.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			p := &player{t: t, s: New(1), grants: map[string]*platformpb.Container{}, names: map[string]string{}}
			for line := range strings.Lines(string(want)) {
				p.play(line)
			}
			if *update {
				if err := os.WriteFile(path, []byte(p.out.String()), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(string(want), p.out.String()); diff != "" {
				t.Errorf("run with -update and review (-want +got):\n%s", diff)
			}
		})
	}
}

type player struct {
	t      *testing.T
	s      *Scheduler
	grants map[string]*platformpb.Container // by short name
	names  map[string]string
	out    strings.Builder
}

func (p *player) play(line string) {
	if strings.HasPrefix(line, "  ") {
		return
	}
	p.out.WriteString(line)
	if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
		p.run(words[0], append(words[1:], ""))
		for _, action := range p.s.Schedule() {
			p.print(action)
		}
		checkInvariants(p.t, p.s)
	}
}

func (p *player) run(command string, args []string) {
	s, subject, rest := p.s, args[0], args[1:]
	app := appID(subject).String()
	switch command {
	case "failover":
		p.s = New(s.term + 1)
	case "expect":
		s.ExpectNode(subject)
	case "report": // NODE SIZE CONTAINER… and, for those that exited, CONTAINER!
		report := &platformpb.NodeReport{NodeId: subject, Capacity: size(rest[0])}
		for _, name := range rest[1 : len(rest)-1] {
			c := p.grants[strings.TrimSuffix(name, "!")]
			report.Containers = append(report.Containers, c)
			report.Applications = []string{c.ApplicationId}
			if strings.HasSuffix(name, "!") {
				report.Exits = append(report.Exits, &platformpb.ContainerExit{ContainerId: c.Id})
			}
		}
		s.NodeReported(report)
	case "status":
		s.NodeStatusChanged(subject, &platformpb.NodeStatus{Draining: rest[0] == "draining"})
	case "disconnect":
		s.NodeDisconnected(subject)
	case "lose":
		s.NodeLost(subject)
	case "submit", "inherit": // APP MASTER LARGEST [MASTER'S CONTAINER]
		s.AddApplication(appID(subject), &platformpb.ApplicationSpec{MasterResources: size(rest[0]), LargestContainer: size(rest[1])}, command == "inherit")
		if command == "inherit" {
			s.RecoverMaster(p.grants[rest[2]])
		} else {
			s.RequestMaster(app, 1)
		}
	case "retry":
		s.RequestMaster(app, s.apps[app].attempt+1)
	case "hello":
		hello := new(platformpb.MasterHello)
		for _, name := range rest[:len(rest)-1] {
			hello.Containers = append(hello.Containers, p.grants[name])
		}
		s.MasterConnected(app, hello)
	case "demand": // APP then any of COUNTxSIZE, avoid=NODE, data=NODE
		s.SetDemand(app, parseDemand(rest))
	case "stop":
		s.StopApplication(app, rest[0] == "sparing-master")
	case "why":
		fmt.Fprintf(&p.out, "  %q\n", s.Explain(app))
	default:
		for _, name := range args[:len(args)-1] {
			p.runOnContainer(command, p.grants[name])
		}
	}
}

func (p *player) runOnContainer(command string, c *platformpb.Container) {
	switch command {
	case "launch":
		p.s.Launch(c.ApplicationId, c.Id, nil)
	case "release":
		p.s.Release(c.ApplicationId, c.Id)
	case "exit":
		p.s.ContainerExited(c.NodeId, &platformpb.ContainerExit{ContainerId: c.Id})
	case "acknowledge":
		p.s.AcknowledgeExit(c.ApplicationId, c.Id)
	default:
		p.t.Fatalf("unknown command %q", command)
	}
}

func (p *player) print(action Action) {
	var line string
	switch a := action.(type) {
	case MasterGranted:
		line = fmt.Sprintf("%s: attempt %d gets %s", a.Container.ApplicationId, a.Container.ApplicationAttempt, p.granted(a.Container))
	case MasterExited:
		line = fmt.Sprintf("%s: attempt %d ends, %s", a.Container.ApplicationId, a.Container.ApplicationAttempt, describeExit(a.Exit))
	case Stopped:
		line = a.ApplicationID + ": stopped"
	case ToMaster:
		line = a.ApplicationID + " < " + p.describeEvent(a.Event)
	case ToNode:
		line = a.NodeID + " < " + describeCommand(a.Command)
	}
	line = regexp.MustCompile(`container_\w+`).ReplaceAllStringFunc(line, func(id string) string { return p.names[id] })
	fmt.Fprintf(&p.out, "  %s\n", strings.ReplaceAll(line, "application_1_000", "a"))
}

func (p *player) granted(c *platformpb.Container) string {
	name := fmt.Sprint("c", len(p.grants)+1)
	p.grants[name], p.names[c.Id] = c, name
	return fmt.Sprintf("%s (%d/%d) on %s", name, c.Resources.MemoryMb, c.Resources.Millicores, c.NodeId)
}

func (p *player) describeEvent(event *platformpb.MasterEvent) string {
	switch {
	case event.GetGranted() != nil:
		return "granted " + p.granted(event.GetGranted())
	case event.GetExit() != nil:
		return describeExit(event.GetExit())
	case event.GetGiveBack() != nil:
		return fmt.Sprint("give back ", event.GetGiveBack().ContainerIds)
	}
	return "lost " + event.GetNodeLost()
}

func describeExit(exit *platformpb.ContainerExit) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %v: %s", exit.ContainerId, exit.Reason, exit.Diagnostics), ": ")
}

func describeCommand(command *platformpb.NodeCommand) string {
	switch {
	case command.GetStart() != nil:
		return "start " + command.GetStart().Container.Id
	case command.GetStop() != nil:
		return "stop " + command.GetStop().ContainerId + ": " + command.GetStop().Reason
	case command.GetAcknowledgeExit() != "":
		return "forget " + command.GetAcknowledgeExit()
	}
	return "release " + command.GetReleaseApplication()
}

func parseDemand(words []string) *platformpb.Demand {
	demand := new(platformpb.Demand)
	for _, word := range words {
		if id, ok := strings.CutPrefix(word, "avoid="); ok {
			demand.AvoidNodes = append(demand.AvoidNodes, id)
		} else if id, ok := strings.CutPrefix(word, "data="); ok {
			demand.DataNodes = append(demand.DataNodes, id)
		} else if total, each, ok := strings.Cut(word, "x"); ok {
			demand.Asks = append(demand.Asks, &platformpb.Ask{Id: int32(len(demand.Asks) + 1), Resources: size(each), Total: int32(number(total))})
		}
	}
	return demand
}

func appID(name string) api.AppID {
	return api.AppID{Cluster: 1, Sequence: number(strings.TrimPrefix(name, "a"))}
}

func size(word string) *platformpb.Resources {
	memory, millicores, _ := strings.Cut(word, "/")
	return &platformpb.Resources{MemoryMb: int64(number(memory)), Millicores: int64(number(millicores))}
}

func number(word string) int {
	n, _ := strconv.Atoi(word)
	return n
}
