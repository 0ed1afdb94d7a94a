package container

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/weftmr/weft/internal/sandbox"
)

// asOrdinaryUser runs the test again without privileges, and reports whether this is that run.
func asOrdinaryUser(t *testing.T) bool {
	const ordinary = 4242
	if os.Geteuid() == ordinary {
		return true
	}
	again := exec.Command(self, "-test.run=^"+t.Name()+"$")
	again.SysProcAttr = &syscall.SysProcAttr{
		Unshareflags: syscall.CLONE_NEWNS, Cloneflags: syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: ordinary, HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: ordinary, HostID: os.Getegid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		t.Fatalf("%s", output)
	} else if err != nil {
		t.Skipf("this machine lets no user namespace mount: %v", err)
	}
	return false
}

func TestAnOrdinaryUsersScriptWorksBesideHiddenFiles(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
	if !asOrdinaryUser(t) {
		return
	}
	home := t.TempDir()
	secret := filepath.Join(home, "secret")
	check(t, os.WriteFile(secret, []byte("kept"), 0o600))
	spec := newSpec(t, shell(`exec 2>/dev/null; echo new >~/new && cat ~/new; cat ~/secret; rm -f ~/secret; id -u; grep CapEff /proc/self/status`)...)
	spec.Env, spec.Cgroups = append(spec.Env, "HOME="+home), Cgroups{}
	spec.Sandbox = &sandbox.Policy{Writable: []string{"/"}, Hidden: []string{secret}, Lenient: true}
	wait(t, start(t, spec), Exited)
	output, _ := os.ReadFile(filepath.Join(spec.Logs.Dir, OutputLog))
	kept, _ := os.ReadFile(secret)
	if string(output) != "new\n4242\nCapEff:\t0000000000000000\n" || string(kept) != "kept" {
		t.Errorf("the script printed %q, and the secret holds %q", output, kept)
	}
}
