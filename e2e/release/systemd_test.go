//go:build release

package release

import (
	"fmt"
	"net"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

var execStart = regexp.MustCompile(`(?m)^ExecStart=((?:.*\\\n)*.*)`)

// TestUnits has systemd check the units, and a shell run their commands.
func TestUnits(t *testing.T) {
	s := unpack(t)
	weft, rest, rpc := s.Path(name+"/weft"), freeAddress(t), freeAddress(t)
	s.StartProgram(weft, "credentials", "etc").Want(0)
	s.Write("data/.keep", "")
	here := strings.NewReplacer("/usr/local/bin/weft", weft, "/etc/weft", s.Path("etc"), "/mnt/data", s.Path("data"),
		"a:8030,b:8030,c:8030", rpc, "a:8030", rpc, ":8030", rpc, ":8088", rest, ":8042", freeAddress(t))

	var daemons []*harness.Command
	for _, role := range []string{"nodemanager", "resourcemanager"} {
		file := "weft-" + role + ".service"
		unit := here.Replace(s.Read(name + "/systemd/" + file))
		s.Write(file, unit)
		s.Write("etc/"+role+".env", here.Replace(s.Read(name+"/systemd/"+role+".env")))
		// It only warns of a key or value that it does not know.
		if complaints := s.StartProgram("systemd-analyze", "verify", s.Path(file)).Want(0).Stderr(); strings.Contains(complaints, file) {
			t.Error(complaints)
		}
		script := fmt.Sprintf(". etc/%s.env; STATE_DIRECTORY=%s; exec %s", role, s.Path(role), execStart.FindStringSubmatch(unit)[1])
		daemon := s.StartProgram("sh", "-ec", script)
		defer daemon.Signal(syscall.SIGINT)
		daemon.Until("it to serve", func() bool { return strings.Contains(daemon.Stderr(), "is serving") })
		daemons = append(daemons, daemon)
	}
	s.With("WEFT_CLUSTER=http://"+rest, "WEFT_TOKEN="+s.Read("etc/token")).
		StartProgram(weft, "cluster", "check").WantStdout("counted 500 words correctly")
	for _, daemon := range daemons {
		daemon.Signal(syscall.SIGTERM)
		daemon.Want(0)
	}
}
