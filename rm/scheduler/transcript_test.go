package scheduler

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/queues"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// A transcript is commands, each followed by its indented actions. Sizes are
// MB/MILLICORES or MB/MILLICORES/GPUS, applications a1, a2, … and containers c1,
// c2, … in order of grant. Options are KEY=VALUE.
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
	// brief launches each grant and greets for each AppMaster, without a word of it.
	brief bool
}

func (p *player) play(line string) {
	if strings.HasPrefix(line, "  ") {
		return
	}
	p.out.WriteString(line)
	if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
		options := map[string]string{}
		words = slices.DeleteFunc(words, func(word string) bool {
			key, value, isOption := strings.Cut(word, "=")
			options[key] = value
			return isOption
		})
		p.run(words[0], append(words[1:], ""), options)
		for actions := p.s.Schedule(); len(actions) > 0; actions = p.s.Schedule() {
			for _, action := range actions {
				if !p.brief || p.playPeers(action) {
					p.print(action)
				}
			}
		}
		checkInvariants(p.t, p.s)
	}
}

// playPeers does the routine of nodes and AppMasters, and reports whether an action is news.
func (p *player) playPeers(action Action) bool {
	switch a := action.(type) {
	case MasterGranted:
		p.s.Launch(a.Container.ApplicationId, a.Container.Id, nil)
		p.s.MasterConnected(a.Container.ApplicationId, new(platformpb.MasterHello))
	case ToMaster:
		p.s.Launch(a.ApplicationID, a.Event.GetGranted().GetId(), nil)
	case ToNode:
		return a.Command.GetStop() != nil
	}
	return true
}

func (p *player) run(command string, args []string, options map[string]string) {
	s, subject, rest := p.s, args[0], args[1:]
	app := appID(subject).String()
	switch command {
	case "brief":
		p.brief = true
	case "queue":
		p.putQueue(subject, options)
	case "queues":
		for _, q := range s.Queues() {
			fmt.Fprintf(&p.out, "  %s: %d running, %d pending, holds %s, wants %s\n", q.Name, q.Running, q.Pending, spell(q.Used), spell(q.Demand))
		}
	case "place":
		s.PlaceApplication(app, options["queue"], int32(number(options["priority"])))
	case "time":
		s.Tick(duration(subject))
	case "failover":
		p.s = New(s.term + 1)
	case "expect":
		s.ExpectNode(subject)
	case "report": // NODE SIZE CONTAINER… and, for those that exited, CONTAINER!
		report := &platformpb.NodeReport{NodeId: subject, Capacity: size(rest[0]), Rack: options["rack"], Labels: list(options["labels"])}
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
		s.AddApplication(appID(subject), &platformpb.ApplicationSpec{
			MasterResources: size(rest[0]), LargestContainer: size(rest[1]),
			Queue: options["queue"], User: options["user"], Labels: options["labels"], Priority: int32(number(options["priority"])),
		}, command == "inherit")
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
	case "demand": // APP COUNTxSIZE…
		s.SetDemand(app, parseDemand(rest, options))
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

func (p *player) putQueue(name string, options map[string]string) {
	percent := func(key string) float64 { return float64(number(options[key])) }
	put, err := queues.Define(api.QueueDefinition{
		Name: name, GuaranteePercent: percent("guarantee"), MaximumPercent: percent("maximum"), UserLimitPercent: percent("user-limit"),
		Policy: options["policy"], Grace: options["grace"],
	})
	tree, changeErr := p.s.tree.Change(put, nil)
	if err := errors.Join(err, changeErr); err != nil {
		p.t.Fatal(err)
	}
	p.s.SetQueues(tree)
}

func (p *player) runOnContainer(command string, c *platformpb.Container) {
	switch command {
	case "launch":
		p.s.Launch(c.ApplicationId, c.Id, nil)
	case "release":
		p.s.Release(c.ApplicationId, c.Id)
	case "exit":
		p.s.ContainerExited(c.NodeId, &platformpb.ContainerExit{ContainerId: c.Id})
	case "stopped":
		p.s.ContainerExited(c.NodeId, &platformpb.ContainerExit{ContainerId: c.Id, Reason: platformpb.ContainerExit_STOPPED})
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
	return fmt.Sprintf("%s (%s) on %s", name, spell(c.Resources), c.NodeId)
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

func parseDemand(words []string, options map[string]string) *platformpb.Demand {
	demand := &platformpb.Demand{AvoidNodes: list(options["avoid"]), DataNodes: list(options["data"])}
	for _, word := range words[:len(words)-1] {
		total, each, _ := strings.Cut(word, "x")
		k := &platformpb.Ask{Id: int32(len(demand.Asks) + 1), Resources: size(each), Total: int32(number(total)), Labels: options["labels"]}
		k.Optional = options["optional"] == "yes"
		for _, host := range list(options["near"]) {
			k.Preferences = append(k.Preferences, &platformpb.Preference{Host: host, Containers: k.Total})
		}
		for _, rack := range list(options["rack"]) {
			k.Preferences = append(k.Preferences, &platformpb.Preference{Rack: rack, Containers: k.Total})
		}
		demand.Asks = append(demand.Asks, k)
	}
	return demand
}

func list(word string) []string { return strings.Fields(strings.ReplaceAll(word, ",", " ")) }

func duration(word string) time.Duration {
	d, _ := time.ParseDuration(word)
	return d
}

func appID(name string) api.AppID {
	return api.AppID{Cluster: 1, Sequence: number(strings.TrimPrefix(name, "a"))}
}

func size(word string) *platformpb.Resources {
	amounts := strings.Split(word+"//", "/")
	r := &platformpb.Resources{MemoryMb: int64(number(amounts[0])), Millicores: int64(number(amounts[1]))}
	if amounts[2] != "" {
		r.Named = map[string]int64{"gpu": int64(number(amounts[2]))}
	}
	return r
}

func spell(r *platformpb.Resources) string {
	return strings.TrimSuffix(fmt.Sprintf("%d/%d/%d", r.MemoryMb, r.Millicores, r.Named["gpu"]), "/0")
}

func number(word string) int {
	n, _ := strconv.Atoi(word)
	return n
}
