//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

const privateText = "for her eyes only\n"

// The mapper prints the name of each thing that it can do in $AREA.
const areaProbe = `cat >/dev/null
can() { name=$1; shift; ("$@") >/dev/null 2>&1 && echo "$name"; }
can read cat "$AREA/in"
can write sh -c 'echo >"$AREA/new"'
can link ln "$AREA/in" "$AREA/../../data/linked"
can remove rm "$AREA/new"
can rename mv "$AREA" "$AREA-moved"
true`

func TestAPrivateAreaIsItsUsersAlone(t *testing.T) {
	t.Parallel()
	needLandlock(t)
	cluster := harness.New(t).Up()
	alice, _ := asNewUser(cluster, "alice")
	bob, _ := asNewUser(cluster, "bob")
	area, data := cluster.Path("cluster/store/users/alice"), cluster.Path("cluster/store/data")
	cluster.Write("text", privateText)
	cluster.Write("public", "a\n")
	cluster.Write("probe.sh", areaProbe)

	// It works as any directory does, for files, jobs and pipelines.
	alice.Run("fs", "put", "text", "weft:///~/in").Want(0)
	id := alice.Run("run", "wordcount", "-i", "weft:///~/i*", "-o", "weft:///~/out", noUber).WantStdout("Output is in weft:///~/out (", "eyes\t1").JobID()
	alice.Run("run", harness.Build(t, "examples/topn"), "-i", "weft:///~/in", "-o", "weft:///~/out", "--overwrite").WantStdout("eyes")
	alice.Run("fs", "cat", "weft:////./~/in").WantStdout(privateText)
	alice.Run("fs", "ls", "-r", "--via-cluster", area).WantStdout("out/_SUCCESS")
	if _, err := os.Stat(area + "/_scratch"); err != nil || cluster.Exists("cluster/store/data/_scratch") {
		t.Errorf("the pipeline's intermediate data was not private: %v", err)
	}

	for _, other := range []*harness.Sandbox{bob, cluster.Sandbox} {
		if listed := other.Run("fs", "ls", "weft:///~/").Want(0).Stdout(); strings.Contains(listed, "~/in") {
			t.Errorf("another user's area holds %s", listed)
		}
		for _, args := range [][]string{
			{"fs", "cat", "weft:///../users/alice/in"},
			{"fs", "cat", "weft:///~alice/in"},
			{"fs", "rm", "-r", "--via-cluster", area},
			{"fs", "put", "--via-cluster", "public", area + "/planted"},
			{"run", "wordcount", "-i", area + "/in", "-o", "weft:///~/copy"},
			{"run", "wordcount", "-i", "public", "-o", area + "/out", "--overwrite"},
		} {
			if run := other.Run(args...); run.ExitCode() == 0 || !strings.Contains(run.Stderr(), "private area") {
				t.Errorf("not refused: %s", run)
			}
		}
	}
	if run := cluster.Run("job", "wait", id); strings.Contains(run.Stdout(), "eyes") {
		t.Errorf("the admin is shown the output: %s", run)
	}

	for i, test := range []struct {
		user         *harness.Sandbox
		where, wants string
	}{{bob, "weft:///~/", ""}, {alice, "weft:///", ""}, {alice, "weft:///~/", "read write link remove"}} {
		output := fmt.Sprint(test.where, "probe", i)
		test.user.Run("run", "streaming", "-i", "public", "-o", output, "-r", "0", "--file", "probe.sh", "--mapper", "sh probe.sh", "--env", "AREA="+area).Want(0)
		wantText(t, strings.Join(strings.Fields(test.user.Run("fs", "cat", output+"/part-00000").Want(0).Stdout()), " "), test.wants)
	}

	// What another user's task could plant leads nothing in, and nothing out.
	must(t, os.Symlink(area+"/in", data+"/bait"))
	must(t, os.Symlink(area+"/out", data+"/trap"))
	must(t, os.Mkdir(data+"/~", 0o777))
	alice.Run("run", "wordcount", "-i", "weft:///bait", "-o", "weft:///told").Want(2, "private area")
	alice.Run("run", "wordcount", "-i", "weft:///~/in", "-o", "weft:///told").Want(2, "output must be in weft:///~/ too")
	alice.Run("run", "wordcount", "-i", "public", "-o", "weft:///trap", "--overwrite").Want(2, "private area")
	if listed := alice.Run("fs", "ls", "-r", "weft:///").Want(0).Stdout(); strings.Contains(listed, "~") {
		t.Errorf("the data area holds %s", listed)
	}
}

func TestThePrivateAreaOfOneUserAndOfNoCluster(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("in", privateText)
	box.Run("run", "wordcount", "-i", "in", "-o", "weft:///~/out").Want(2, "takes a cluster")
	if run := box.Run("fs", "put", "in", "weft:///~/in"); run.ExitCode() == 0 || !strings.Contains(run.Stderr(), "takes a cluster") {
		t.Errorf("not refused: %s", run)
	}
	box.Up().Run("run", "wordcount", "-i", "in", "-o", "weft:///~/out").WantStdout("eyes\t1")
}
