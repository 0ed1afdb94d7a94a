package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/daemon"
	"github.com/weftmr/weft/internal/jobflags"
	"github.com/weftmr/weft/internal/lockfile"
	"github.com/weftmr/weft/internal/onebox"
	"github.com/weftmr/weft/nm"
	"github.com/weftmr/weft/rm/queues"
)

// asDaemon runs serve as the only process in *dir, logging to stderr.
func asDaemon(dir *string, serve func(context.Context) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		if *dir == "" {
			return usageError(cmd, "--dir is missing")
		}
		slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
		lock, err := lockfile.TryPID(filepath.Join(*dir, daemon.PIDFile))
		if err != nil {
			return err
		}
		defer lock.Close()
		return serve(cmd.Context())
	}
}

func authorityFrom(read func(string) (string, error), path string) (*auth.Authority, error) {
	secret, err := read(path)
	if err != nil {
		return nil, fmt.Errorf("--secret-file: %w", err)
	}
	authority, err := auth.NewAuthority(secret)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return authority, nil
}

// resourceManager is one use of `weft resourcemanager`.
type resourceManager struct {
	config                         daemon.ResourceManagerConfig
	secretFile, tokenFile, restore string
	queuesFile                     string
	siteConf                       []string
}

func (c *cli) resourceManagerCommand() *cobra.Command {
	m := new(resourceManager)
	cmd := &cobra.Command{
		Use:   "resourcemanager --dir DIR",
		Short: "Run a ResourceManager",
		Long: `Run one of a cluster's ResourceManagers.

A sole one needs only --dir, in which it creates its secret, token and store.
Several need the same --peers, --store, --secret-file and --token-file.`,
		Example: `  weft resourcemanager --dir /var/lib/weft/rm --shared-root /mnt/data --store /mnt/data/weft \
      --listen :8088 --rpc-listen :8030 --advertise a:8030 --peers a:8030,b:8030,c:8030 \
      --secret-file /etc/weft/secret --token-file /etc/weft/token`,
		Args: arguments(0, 0),
		RunE: asDaemon(&m.config.Dir, m.serve),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var((*absolutePath)(&m.config.Dir), "dir", "keep this member's Raft log in this `DIR`")
	flags.StringVar(&m.config.Listen, "listen", onebox.DefaultListen, "serve REST at `HOST:PORT`")
	flags.StringVar(&m.config.RPCListen, "rpc-listen", defaultRPC, "serve members, nodes and AppMasters at `HOST:PORT`")
	flags.StringVar(&m.config.Address, "advertise", "", "the lasting `HOST:PORT` at which others reach --rpc-listen")
	flags.StringSliceVar(&m.config.Peers, "peers", nil, "all members' RPC `ADDRESSES`; one that is not listed waits for 'weft cluster add'")
	flags.Var((*absolutePath)(&m.config.StoreRoot), "store", "the cluster store: a `PATH` that every machine shares (default DIR/store)")
	flags.DurationVar(&m.config.StoreWait, "store-wait", 0, "at the start, wait up to this `DURATION` for the store to answer")
	flags.StringArrayVar(&m.config.SharedRoots, "shared-root", nil, "let jobs use this absolute `DIR`, which every machine shares (repeatable)")
	flags.Var((*absolutePath)(&m.secretFile), "secret-file", "the `FILE` with the secret that all daemons share (default DIR/secret)")
	flags.Var((*absolutePath)(&m.tokenFile), "token-file", "the `FILE` with the token for REST (default DIR/token)")
	flags.Var((*absolutePath)(&m.config.CertFile), "tls-cert-file", "serve REST with the certificate in this `FILE`, not one from the cluster's CA")
	flags.Var((*absolutePath)(&m.config.KeyFile), "tls-key-file", "the `FILE` with that certificate's key")
	flags.BoolVar(&m.config.PlainHTTP, "plain-http", false, "serve REST without TLS beyond loopback too, for a proxy that adds it")
	cmd.MarkFlagsRequiredTogether("tls-cert-file", "tls-key-file")
	cmd.MarkFlagsMutuallyExclusive("tls-cert-file", "plain-http")
	flags.Var((*absolutePaths)(&m.config.PrivatePaths), "private", "keep all jobs from this `PATH`, even in a shared root (repeatable)")
	flags.StringVar(&m.queuesFile, "queues", "", "replace the queues with those in this YAML `FILE`, unless it is as at the last start")
	flags.StringArrayVarP(&m.siteConf, "define", "D", nil, "make `KEY=VALUE` the default for every job (repeatable)")
	flags.DurationVar(&m.config.NodeTimeout, "node-timeout", 0, "count a node as lost after this `DURATION` of silence (default 10s)")
	flags.DurationVar(&m.config.MasterTimeout, "appmaster-timeout", 0, "replace an AppMaster after this `DURATION` of silence (default 10s)")
	flags.DurationVar(&m.config.Retention, "retention", 0, "keep finished jobs for this `DURATION` (default 168h)")
	flags.Int32Var(&m.config.ClusterApplications, "max-applications", 0, "refuse jobs and applications while `N` are unfinished (default 10000)")
	flags.Int32Var(&m.config.UserApplications, "max-user-applications", 0, "the same `N` for each user (default 2000)")
	flags.StringVar(&m.restore, "restore", "", "take over the unfinished jobs in this `FILE` from 'weft cluster backup'")
	return cmd
}

const defaultRPC = "127.0.0.1:8030"

func (m *resourceManager) configure() (err error) {
	config := &m.config
	if min(config.NodeTimeout, config.MasterTimeout, config.Retention) < 0 {
		return errors.New("a timeout or retention cannot be negative")
	}
	if host, _, _ := net.SplitHostPort(config.RPCListen); config.Address == "" && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return fmt.Errorf("--rpc-listen %s names no host that others could reach: add --advertise HOST:PORT", config.RPCListen)
	}
	// A member that made up a secret of its own would never be let in.
	readSecret := auth.EnsureSecret
	if alone := len(config.Peers) == 0 || slices.Equal(config.Peers, []string{cmp.Or(config.Address, config.RPCListen)}); !alone {
		if m.secretFile == "" || m.tokenFile == "" || config.StoreRoot == "" {
			return errors.New("members must share --store, --secret-file and --token-file: give all three with --peers")
		}
		if m.restore != "" {
			return errors.New("--restore founds a cluster of one: leave out --peers, then grow it with `weft cluster add`")
		}
		readSecret = auth.ReadSecret
	}
	secretFile := cmp.Or(m.secretFile, filepath.Join(config.Dir, "secret"))
	tokenFile := cmp.Or(m.tokenFile, filepath.Join(config.Dir, "token"))
	config.PrivatePaths = append(config.PrivatePaths, config.Dir, secretFile, tokenFile)
	if config.KeyFile != "" {
		config.PrivatePaths = append(config.PrivatePaths, config.KeyFile)
	}
	if config.Authority, err = authorityFrom(readSecret, secretFile); err != nil {
		return err
	}
	if config.RootToken, err = readSecret(tokenFile); err != nil {
		return fmt.Errorf("--token-file: %w", err)
	}
	if config.RootToken == "" {
		return fmt.Errorf("%s holds no token", tokenFile)
	}
	config.StoreRoot = cmp.Or(config.StoreRoot, filepath.Join(config.Dir, "store"))
	if m.queuesFile != "" {
		if config.Queues, err = queues.ReadFile(m.queuesFile); err != nil {
			return fmt.Errorf("--queues: %w", err)
		}
	}
	config.SiteConf, err = jobflags.Pairs("-D", "KEY=VALUE", m.siteConf)
	return err
}

func (m *resourceManager) serve(ctx context.Context) (err error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := m.configure(); err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		// Its heap is mostly long-lived connections, which need no room to double.
		debug.SetGCPercent(50)
	}
	if m.restore != "" {
		backup, err := os.Open(m.restore)
		if err != nil {
			return fmt.Errorf("--restore: %w", err)
		}
		defer backup.Close()
		m.config.Backup = backup
	}
	manager, err := daemon.StartResourceManager(ctx, m.config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, manager.Close()) }()
	slog.Info("the ResourceManager is serving", "rest", manager.URL, "rpc", manager.Address(), "version", version())
	select {
	case <-ctx.Done():
		return nil
	case err := <-manager.Failed():
		return err
	}
}

// nodeManager is one use of `weft nodemanager`.
type nodeManager struct {
	config     nm.Config
	minFreeMB  int64
	secretFile string
}

func (c *cli) nodeManagerCommand() *cobra.Command {
	m := new(nodeManager)
	cmd := &cobra.Command{
		Use:   "nodemanager --dir DIR --secret-file FILE",
		Short: "Run a NodeManager",
		Long: `Run a NodeManager, which offers this machine to a cluster.

SIGTERM drains it, and Ctrl-C stops its containers at once. After SIGKILL they
run on, and the next NodeManager in the same DIR adopts them.`,
		Example: `  weft nodemanager --dir /var/lib/weft/nm --listen :8042 \
      --resourcemanagers a:8030,b:8030,c:8030 --secret-file /etc/weft/secret`,
		Args: arguments(0, 0),
		RunE: asDaemon(&m.config.Dir, m.serve),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var((*absolutePath)(&m.config.Dir), "dir", "keep containers, caches and map output in this `DIR`")
	flags.StringSliceVar(&m.config.ResourceManagers, "resourcemanagers", []string{defaultRPC}, "the ResourceManagers' RPC `ADDRESSES`")
	flags.Var((*absolutePath)(&m.secretFile), "secret-file", "the `FILE` with the secret that all daemons share")
	flags.StringVar(&m.config.Listen, "listen", "", "serve the shuffle, logs and metrics at `HOST:PORT` (default: a free port on loopback)")
	flags.StringVar(&m.config.Advertise, "advertise", "", "the `HOST[:PORT]` at which others reach --listen")
	flags.Var((*vcores)(&m.config.Millicores), "vcores", "offer `N` cores (default: all)")
	flags.Var((*memorySize)(&m.config.MemoryMB), "memory", "offer this `SIZE`, such as 4g (default: all but a reserve)")
	flags.StringToInt64Var(&m.config.Named, "resource", nil, "offer a countable resource as `NAME=N`, such as gpu=2 (repeatable)")
	flags.StringSliceVar(&m.config.Labels, "label", nil, "let jobs choose this node by a `LABEL` (repeatable)")
	flags.StringVar(&m.config.Rack, "rack", "", "the `NAME` of this node's rack")
	flags.Var((*memorySize)(&m.minFreeMB), "min-free-disk", "take no work while DIR has less than this `SIZE` free (default 256m)")
	flags.Var((*absolutePaths)(&m.config.ReadablePaths), "readable", "let all users' containers read this `PATH` (repeatable)")
	flags.Var((*absolutePaths)(&m.config.WritablePaths), "writable", "let all users' containers change this `PATH`, such as a GPU's device (repeatable)")
	flags.Var((*absolutePaths)(&m.config.PrivatePaths), "private", "keep containers from this `PATH` (repeatable)")
	flags.BoolVar(&m.config.Unconfined, "unconfined", false, "run containers without Landlock, so that any user's job can take over the cluster")
	flags.DurationVar(&m.config.DrainTimeout, "drain-timeout", 10*time.Minute, "in a drain, stop the containers that outlast this `DURATION`")
	return cmd
}

func (m *nodeManager) serve(ctx context.Context) (err error) {
	interrupted, stopInterrupts := signal.NotifyContext(ctx, os.Interrupt)
	defer stopInterrupts()
	leaving, stopTerminations := signal.NotifyContext(interrupted, syscall.SIGTERM)
	defer stopTerminations()
	if m.secretFile == "" {
		return errors.New("--secret-file is missing: name a copy of the ResourceManagers' secret")
	}
	if m.config.Authority, err = authorityFrom(auth.ReadSecret, m.secretFile); err != nil {
		return err
	}
	m.config.PrivatePaths = append(m.config.PrivatePaths, m.secretFile)
	m.config.MinFreeBytes = m.minFreeMB << 20
	node, err := daemon.StartNodeManager(leaving, m.config)
	if err != nil {
		return err
	}
	slog.Info("the NodeManager is serving", "id", node.ID(), "url", node.URL(), "version", version())
	select {
	case <-node.Drained():
	case <-leaving.Done():
		deadline, cancel := context.WithTimeout(interrupted, m.config.DrainTimeout)
		defer cancel()
		if err := node.Drain(deadline); err != nil {
			slog.Warn("the drain was cut short", "error", err)
		}
	}
	return node.Close()
}
