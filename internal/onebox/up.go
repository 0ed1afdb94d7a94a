package onebox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/daemon"
	"github.com/weftmr/weft/internal/lockfile"
	"github.com/weftmr/weft/nm"
	"github.com/weftmr/weft/rm"
)

// What a cluster's directory holds, beside daemon.PIDFile and a directory ROLE-K
// for each daemon.
const (
	envFile    = "env"
	layoutFile = "cluster.json"
	signInFile = "signin.html"
	tokenFile  = "token"
	storeDir   = "store"

	managerRole, nodeRole = "rm", "nm"
)

var daemonName = lazy.Regexp(`^(rm|nm)-\d+$`)

// UpConfig describes a cluster on this machine. Listen and the counts default
// to what the directory last had.
type UpConfig struct {
	Dir string
	// Listen is the first ResourceManager's REST address. Port 0 picks free ports.
	Listen                  string
	ResourceManagers, Nodes int
	// Millicores and MemoryMB are each node's, by default an equal share of the machine.
	Millicores, MemoryMB int64
	// ManagerArgs are further flags for every ResourceManager.
	ManagerArgs []string
	// Notef tells the user what is happening.
	Notef func(format string, args ...any)
	// Watched means that notes go to a terminal, and so may hold the token.
	Watched bool
}

// Up runs a cluster until ctx ends, and leaves no process behind.
func Up(ctx context.Context, config UpConfig) (err error) {
	if config.Dir, err = filepath.Abs(config.Dir); err != nil {
		return err
	}
	lock, err := lockfile.TryPID(filepath.Join(config.Dir, daemon.PIDFile))
	if err != nil {
		return err
	}
	defer lock.Close()
	c := &cluster{UpConfig: config}
	// An Up that was killed has left its daemons running.
	if err := c.stop(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.stop()) }()
	if err := c.prepare(); err != nil {
		return err
	}
	if err := c.start(); err != nil {
		return err
	}
	if err := c.awaitReady(ctx); err != nil || ctx.Err() != nil {
		return err
	}
	link, err := c.signInLink()
	if err != nil {
		return err
	}
	if err := c.writeEnv(); err != nil {
		return err
	}
	c.Notef("The cluster is ready at %s, and Ctrl-C stops it. To use it, run in another shell:\n\n  . %s\n",
		c.layout.urls(), shellWords(c.path(envFile)))
	c.Notef("This link signs a browser in as admin:\n\n  %s\n", link)
	for {
		select {
		case p := <-c.ended:
			c.Notef("%s\nTo start it again: %s &", p.obituary(), shellWords(filepath.Join(p.dir, startScript)))
		case <-ctx.Done():
			c.Notef("Stopping the cluster.")
			return nil
		}
	}
}

type cluster struct {
	UpConfig
	layout    *layout
	files     daemon.Credentials
	token     string
	processes []*process
	// ended has room for every process.
	ended chan *process
}

func (c *cluster) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *cluster) prepare() (err error) {
	if c.layout, err = loadLayout(c.path(layoutFile)); err != nil {
		return err
	}
	if err := c.layout.apply(c.UpConfig); err != nil {
		return err
	}
	if err := c.layout.save(c.path(layoutFile)); err != nil {
		return err
	}
	if c.files, err = daemon.EnsureCredentials(c.Dir); err != nil {
		return err
	}
	if c.token, err = auth.ReadSecret(c.files.Token); err != nil {
		return err
	}
	machine, err := nm.DetectCapacity()
	if err != nil {
		return err
	}
	// Cores can be oversubscribed, and a node with less than one could run no task.
	nodes := int64(len(c.layout.Nodes))
	c.Millicores = cmp.Or(c.Millicores, max(machine.Millicores/nodes, 1000))
	c.MemoryMB = cmp.Or(c.MemoryMB, machine.MemoryMb/nodes)
	return nil
}

func (c *cluster) start() error {
	c.ended = make(chan *process, len(c.layout.RPC)+len(c.layout.Nodes))
	start := func(role string, index int, command string, flags ...string) error {
		dir := c.path(daemonDir(role, index))
		p, err := startDaemon(dir, append([]string{command, "--dir", dir, "--secret-file", c.files.Secret}, flags...)...)
		if err != nil {
			return err
		}
		c.processes = append(c.processes, p)
		go func() {
			<-p.ended
			c.ended <- p
		}()
		return nil
	}
	members := strings.Join(c.layout.RPC, ",")
	for i, address := range c.layout.RPC {
		flags := []string{
			"--listen", c.layout.REST[i], "--rpc-listen", address, "--peers", members,
			"--store", c.path(storeDir), "--token-file", c.files.Token, "--shared-root", "/",
		}
		for _, name := range c.privateNames() {
			flags = append(flags, "--private", c.path(name))
		}
		if err := start(managerRole, i, "resourcemanager", append(flags, c.ManagerArgs...)...); err != nil {
			return err
		}
	}
	for i, address := range c.layout.Nodes {
		err := start(nodeRole, i, "nodemanager", "--listen", address, "--resourcemanagers", members,
			"--vcores", strconv.FormatFloat(float64(c.Millicores)/1000, 'f', -1, 64), "--memory", fmt.Sprint(c.MemoryMB, "MiB"))
		if err != nil {
			return err
		}
	}
	return nil
}

// privateNames leaves out the rest of the directory, which may hold users' files.
func (c *cluster) privateNames() []string {
	names := []string{envFile, signInFile}
	for i := range c.layout.RPC {
		names = append(names, daemonDir(managerRole, i))
	}
	for i := range c.layout.Nodes {
		names = append(names, daemonDir(nodeRole, i))
	}
	return names
}

func daemonDir(role string, index int) string { return fmt.Sprintf("%s-%d", role, index) }

// awaitReady returns when every node has registered, or ctx has ended.
func (c *cluster) awaitReady(ctx context.Context) error {
	cluster, err := client.New(c.layout.urls(), c.token)
	if err == nil {
		err = cluster.Trust(c.files.CA)
	}
	if err != nil {
		return err
	}
	cluster.Patience = 0
	for ticks := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return nil
		case p := <-c.ended:
			return fmt.Errorf("%s, which ends:\n%s", p.obituary(), p.lastWords())
		case <-ticks:
		}
		nodes, err := cluster.Nodes(ctx) // there are none until there is a leader
		if errors.Is(err, client.ErrRefused) {
			return err
		}
		var problems []string
		present := 0
		for _, node := range nodes {
			if state := rm.NodeState(node.State); state == rm.NodeRunning || state == rm.NodeUnhealthy {
				present++
			}
			if node.Problem != "" {
				problems = append(problems, fmt.Sprintf("Node %s takes no work: %s", node.ID, node.Problem))
			}
		}
		if present >= len(c.layout.Nodes) {
			for _, problem := range problems {
				c.Notef("%s", problem)
			}
			return nil
		}
	}
}

// writeEnv renames the file into place, as scripts wait for it to exist.
func (c *cluster) writeEnv() error {
	env := fmt.Appendf(nil, "export %s=%s\nexport %s=%s\n",
		client.ClusterVariable, shellWords(c.layout.urls()), client.TokenVariable, shellWords(c.token))
	if daemon.NeedsTLS(c.layout.REST[0]) {
		env = fmt.Appendf(env, "export %s=%s\n", client.CAVariable, shellWords(c.files.CA))
	}
	draft := c.path(envFile + ".draft")
	if err := os.WriteFile(draft, env, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, c.path(envFile))
}

// signInLink keeps the token out of logs: for them it links to a private file that leads on.
func (c *cluster) signInLink() (string, error) {
	first, _, _ := strings.Cut(c.layout.urls(), ",")
	link := first + "/signin#token=" + url.QueryEscape(c.token)
	if c.Watched {
		return link, nil
	}
	page := fmt.Appendf(nil, `<!doctype html><meta http-equiv="refresh" content="0; url=%s">`, html.EscapeString(link))
	file := url.URL{Scheme: "file", Path: c.path(signInFile)}
	return file.String(), os.WriteFile(file.Path, page, 0o600)
}

func (c *cluster) stop() (err error) {
	for _, name := range []string{envFile, signInFile} {
		if failed := os.Remove(c.path(name)); !errors.Is(failed, fs.ErrNotExist) {
			err = errors.Join(err, failed)
		}
	}
	// A daemon that is only starting does not hold its directory yet.
	for _, p := range c.processes {
		if pid, _ := lockfile.Holder(filepath.Join(p.dir, daemon.PIDFile)); pid != p.cmd.Process.Pid {
			_ = p.cmd.Process.Kill() // it may have ended long ago
		}
	}
	err = errors.Join(err, stopAll(c.Dir))
	for _, p := range c.processes {
		<-p.ended
	}
	return err
}
