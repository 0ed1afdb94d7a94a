package storage

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os/user"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

const (
	// failoverPatience is how long a call waits for a name node to become active.
	failoverPatience = time.Minute
	longestHDFSPause = 250 * time.Millisecond
	hdfsDialTimeout  = 10 * time.Second
	hdfsReplyTimeout = time.Minute
)

// hdfsFS is one name service, as one user sees it.
type hdfsFS struct {
	service nameService
	user    string

	mu sync.Mutex
	// client is nil until a call has reached a name node.
	client *hdfs.Client
}

// hdfsViews keeps a connection for each name service and user. The user's name
// is all the credential there is.
var hdfsViews sync.Map

func (a *Access) hdfs(at address) (*hdfsFS, error) {
	service, err := findNameService(at.host)
	if err != nil {
		return nil, err
	}
	name, err := a.hdfsUser()
	if err != nil {
		return nil, err
	}
	view, _ := hdfsViews.LoadOrStore([2]string{service.name, name}, &hdfsFS{service: service, user: name})
	return view.(*hdfsFS), nil
}

func (a *Access) hdfsUser() (string, error) {
	variables, err := a.variables()
	switch name := variables[HDFSUserVariable]; {
	case name != "" || err != nil:
		return name, err
	case !a.own:
		return "", explain(ErrNoCredentials, "the job has no user name for HDFS, and the cluster never lends its own: "+
			"add --env %s=NAME, or use a queue that has one", HDFSUserVariable)
	}
	current, err := user.Current()
	if err != nil {
		return "", explain(ErrNoCredentials, "%v: set %s", err, HDFSUserVariable)
	}
	return current.Username, nil
}

func (h *hdfsFS) lend(variables map[string]string) error {
	variables[HDFSUserVariable] = h.user
	return nil
}

func (h *hdfsFS) connect() (*hdfs.Client, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.client != nil {
		return h.client, nil
	}
	conf, err := HadoopConf()
	if err != nil {
		return nil, err
	}
	options := hdfs.ClientOptionsFromConf(conf)
	if options.KerberosClient != nil {
		return nil, explain(errors.ErrUnsupported, "this HDFS needs Kerberos, which Weft does not speak")
	}
	dial := (&net.Dialer{Timeout: hdfsDialTimeout}).DialContext
	options.Addresses, options.User, options.DatanodeRecovery = h.service.rpc, h.user, true
	options.NamenodeDialFunc, options.DatanodeDialFunc = dial, dial
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = hdfsReplyTimeout, hdfsReplyTimeout
	h.client, err = hdfs.NewClient(options)
	return h.client, err
}

// defaults takes the lock because the library caches them without one.
func (h *hdfsFS) defaults() (hdfs.ServerDefaults, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.client.ServerDefaults()
}

// call repeats a request through a failover. The library moves on to the next
// name node, but fails the request that it was making, and shuns a name node
// for some seconds after finding it on standby. A service that was never
// reached fails at once, as its name is probably wrong.
func (h *hdfsFS) call(ctx context.Context, op, name string, request func(*hdfs.Client) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	client, err := h.connect()
	if err != nil {
		return pathError(op, h.path(name), err)
	}
	for since, wait := time.Now(), time.Millisecond; ; wait = min(2*wait, longestHDFSPause) {
		err := request(client)
		if errors.Is(err, fs.ErrPermission) {
			err = explain(fs.ErrPermission, "permission denied to the HDFS user %s", h.user)
		}
		if !willPass(err) || time.Since(since) > failoverPatience || pause(ctx, wait) != nil {
			return pathError(op, h.path(name), hdfsCause(err))
		}
	}
}

// exception returns the class and first line of a Java exception, if err is one.
func exception(err error) (class, text string) {
	remote, ok := errors.AsType[interface {
		error
		hdfs.Error
	}](err)
	if !ok {
		return "", ""
	}
	text, _, _ = strings.Cut(remote.Message(), "\n")
	return remote.Exception()[strings.LastIndexByte(remote.Exception(), '.')+1:], text
}

// willPass reports whether an error means that no name node is ready yet.
func willPass(err error) bool {
	switch class, _ := exception(err); class {
	case "":
		return err != nil && !IsPermanent(err) && !hdfs.IsErrWritePipelineFailed(err)
	case "RetriableException", "SafeModeException", "StandbyException", "NotReplicatedYetException":
		return true
	}
	return false
}

// hdfsCause gives a Java exception a kind, and takes away its stack.
func hdfsCause(err error) error {
	switch class, text := exception(err); {
	case class == "":
		return err
	case class == "IOException" || willPass(err): // such as when no data node is up
		return errors.New(text)
	case class == "FileNotFoundException":
		return fs.ErrNotExist
	case class == "AccessControlException":
		return explain(fs.ErrPermission, "%s", text)
	case class == "ParentNotDirectoryException":
		return syscall.ENOTDIR
	default:
		return explain(fs.ErrInvalid, "%s: %s", class, text)
	}
}
