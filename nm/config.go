package nm

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/internal/auth"
)

// Config describes a NodeManager. Only Dir, ResourceManagers and Authority are
// required.
type Config struct {
	// Dir holds the node's identity, containers, caches and application data.
	Dir string
	// ResourceManagers lists the members' RPC addresses.
	ResourceManagers []string
	Authority        *auth.Authority

	// Listen is the HTTPS address, by default any free port on loopback. Port 0
	// first tries the port of the last run, where map output is expected.
	Listen string
	// Advertise is the HOST or HOST:PORT at which other machines reach this
	// one. The default is Listen's host, or this machine's name if that is a
	// wildcard.
	Advertise string
	// Services are mounted on the HTTPS port by path, such as "/shuffle".
	Services map[string]Service

	// MemoryMB and Millicores are offered to containers. Zero means what
	// DetectCapacity finds.
	MemoryMB, Millicores int64
	// Named offers countable resources, such as "gpu".
	Named map[string]int64
	// Rack and Labels let applications choose among nodes.
	Rack   string
	Labels []string

	// Binary is what a command's first word "weft" stands for, by default this
	// program. Given the argument "shim", it must call container.Shim.
	Binary string
	// Embedded ties containers to this Manager: they end when it is closed or
	// its process dies. Otherwise they run on, for the next Manager to adopt.
	Embedded bool

	// Containers are kept from PrivatePaths. On a cluster with several users they
	// reach only the system's files, the shared roots and the other two lists.
	PrivatePaths, ReadablePaths, WritablePaths []string
	// Unconfined gives containers all of the daemon's access.
	Unconfined bool

	// CacheBytes bounds the artifacts kept while no container uses them.
	CacheBytes int64
	// LogFileBytes caps each log file, of which the head and tail are kept.
	LogFileBytes int64
	// MinFreeBytes is the free space in Dir below which the node takes no work.
	MinFreeBytes int64
	// MaxProcesses limits the processes and threads of each container.
	MaxProcesses int
	// DrainTimeout bounds a drain that an operator asks for through the cluster.
	DrainTimeout time.Duration

	Logger *slog.Logger
}

// Service answers a request that carried a valid container token. It is given
// the directory of that token's application, which may not exist.
type Service func(w http.ResponseWriter, r *http.Request, applicationDir string)

func (c Config) withDefaults() (Config, error) {
	if c.Dir == "" || len(c.ResourceManagers) == 0 || c.Authority == nil {
		return c, errors.New("a NodeManager needs a directory, the ResourceManagers' addresses and the cluster's secret")
	}
	if min(c.MemoryMB, c.Millicores, c.CacheBytes, c.MinFreeBytes, int64(c.MaxProcesses), int64(c.DrainTimeout)) < 0 {
		return c, errors.New("a NodeManager's capacity and limits cannot be negative")
	}
	for _, name := range slices.AppendSeq(slices.Clone(c.Labels), maps.Keys(c.Named)) {
		if err := api.CheckLabel(name); err != nil {
			return c, fmt.Errorf("a NodeManager's labels and resources need valid names: %w", err)
		}
	}
	c.Listen = cmp.Or(c.Listen, "127.0.0.1:0")
	c.CacheBytes = cmp.Or(c.CacheBytes, 10<<30)
	c.LogFileBytes = cmp.Or(c.LogFileBytes, 16<<20)
	c.MinFreeBytes = cmp.Or(c.MinFreeBytes, 256<<20)
	c.MaxProcesses = cmp.Or(c.MaxProcesses, 4096)
	c.DrainTimeout = cmp.Or(c.DrainTimeout, time.Hour)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.LogFileBytes < container.MinLogBytes {
		return c, fmt.Errorf("logs cannot be capped at %d bytes: the least is %d", c.LogFileBytes, container.MinLogBytes)
	}

	detected, err := DetectCapacity()
	if err != nil {
		return c, err
	}
	c.MemoryMB = cmp.Or(c.MemoryMB, detected.MemoryMb)
	c.Millicores = cmp.Or(c.Millicores, detected.Millicores)
	if c.Binary == "" {
		if c.Binary, err = os.Executable(); err != nil {
			return c, err
		}
	}
	// Containers run in directories of their own.
	if c.Binary, err = filepath.Abs(c.Binary); err != nil {
		return c, err
	}
	c.Dir, err = filepath.Abs(c.Dir)
	return c, err
}

// DetectCapacity returns what this machine, or the cgroup around this process,
// can offer to containers after a reserve for the daemons and the system.
func DetectCapacity() (*platformpb.Resources, error) {
	available, err := container.Available()
	if err != nil {
		return nil, fmt.Errorf("measure this machine: %w", err)
	}
	memoryMB := available.MemoryBytes >> 20
	reserveMB := min(max(memoryMB/10, 256), 8<<10, memoryMB/2)
	// Processors are shared by weight, so even part of one can run a task.
	return &platformpb.Resources{MemoryMb: memoryMB - reserveMB, Millicores: max(available.Millicores, 1000)}, nil
}
