package nm

import (
	"log/slog"
	"net/http"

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

	// Binary is what a command's first word "weft" stands for, by default this
	// program. Given the argument "shim", it must call container.Shim.
	Binary string
	// Embedded ties containers to this Manager: they end when it is closed or
	// its process dies. Otherwise they run on, for the next Manager to adopt.
	Embedded bool

	// CacheBytes bounds the artifacts kept while no container uses them.
	CacheBytes int64
	// LogFileBytes caps each log file, of which the head and tail are kept.
	LogFileBytes int64
	// MinFreeBytes is the free space in Dir below which the node takes no work.
	MinFreeBytes int64
	// MaxProcesses limits the processes and threads of each container.
	MaxProcesses int

	Logger *slog.Logger
}

// Service answers a request that carried a valid container token. It is given
// the directory of that token's application, which may not exist.
type Service func(w http.ResponseWriter, r *http.Request, applicationDir string)
