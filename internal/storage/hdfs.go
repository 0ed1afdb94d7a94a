package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

const (
	// failoverPatience is how long a call waits for a name node to become active.
	failoverPatience = time.Minute
	failoverPause    = 250 * time.Millisecond
	hdfsDialTimeout  = 10 * time.Second
	hdfsReplyTimeout = time.Minute
)

// hdfsFS is one name service, as one user sees it.
type hdfsFS struct {
	service nameService
	client  *hdfs.Client
}

// hdfsClients keeps a connection for each name service and user. The user's
// name is all the credential there is.
var hdfsClients sync.Map

func (a *Access) hdfs(at address) (*hdfsFS, error) {
	service, err := findNameService(at.host)
	if err != nil {
		return nil, err
	}
	name, err := a.hdfsUser()
	if err != nil {
		return nil, err
	}
	key := [2]string{service.name, name}
	if known, ok := hdfsClients.Load(key); ok {
		return known.(*hdfsFS), nil
	}
	client, err := dialHDFS(service, name)
	if err != nil {
		return nil, err
	}
	known, raced := hdfsClients.LoadOrStore(key, &hdfsFS{service, client})
	if raced {
		client.Close()
	}
	return known.(*hdfsFS), nil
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
	variables[HDFSUserVariable] = h.client.User()
	return nil
}

func dialHDFS(service nameService, user string) (*hdfs.Client, error) {
	conf, err := HadoopConf()
	if err != nil {
		return nil, err
	}
	options := hdfs.ClientOptionsFromConf(conf)
	if options.KerberosClient != nil {
		return nil, explain(errors.ErrUnsupported, "this HDFS needs Kerberos, which Weft does not speak")
	}
	dial := (&net.Dialer{Timeout: hdfsDialTimeout}).DialContext
	options.Addresses, options.User, options.DatanodeRecovery = service.rpc, user, true
	options.NamenodeDialFunc, options.DatanodeDialFunc = dial, dial
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = hdfsReplyTimeout, hdfsReplyTimeout
	return hdfs.NewClient(options)
}

// name returns a path as the name node knows it.
func (h *hdfsFS) name(path string) string {
	at, _ := parseURL(path) // For has accepted it
	return "/" + at.key
}

func (h *hdfsFS) path(name string) string {
	return address{hdfsScheme, h.service.name, name[1:]}.String()
}

// call repeats a request through a failover. The library moves on to the next
// name node, but fails the request that it was making, and shuns a name node
// for some seconds after finding it on standby.
func (h *hdfsFS) call(ctx context.Context, op, name string, request func() error) error {
	for since := time.Now(); ; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := pathError(op, h.path(name), hdfsCause(request()))
		if err == nil || IsPermanent(err) || time.Since(since) > failoverPatience {
			return err
		}
		if pause(ctx, failoverPause) != nil {
			return err
		}
	}
}

// hdfsCause gives a Java exception a kind, and takes away its stack.
func hdfsCause(err error) error {
	remote, ok := errors.AsType[interface {
		error
		hdfs.Error
	}](err)
	if !ok {
		return err
	}
	class := remote.Exception()[strings.LastIndexByte(remote.Exception(), '.')+1:]
	text, _, _ := strings.Cut(remote.Message(), "\n")
	switch class {
	case "RetriableException", "SafeModeException", "StandbyException", "NotReplicatedYetException":
		return errors.New(text)
	case "FileNotFoundException":
		return fs.ErrNotExist
	case "AccessControlException":
		return explain(fs.ErrPermission, "%s", text)
	case "ParentNotDirectoryException":
		return syscall.ENOTDIR
	}
	return explain(fs.ErrInvalid, "%s: %s", class, text)
}

// fileID stays with a file when it is renamed, and is never used again.
func fileID(info os.FileInfo) string { return fmt.Sprint(info.Sys().(*hdfs.FileStatus).GetFileId()) }

func (h *hdfsFS) describe(name string, info os.FileInfo) File {
	file := describe(h.path(name), info)
	file.Version += "-" + fileID(info)
	return file
}

func (h *hdfsFS) stat(ctx context.Context, name string) (info os.FileInfo, err error) {
	err = h.call(ctx, "stat", name, func() (err error) {
		info, err = h.client.Stat(name)
		return err
	})
	return info, err
}

func (h *hdfsFS) Stat(ctx context.Context, path string) (File, error) {
	info, err := h.stat(ctx, h.name(path))
	if err != nil {
		return File{}, err
	}
	return h.describe(h.name(path), info), nil
}

func (h *hdfsFS) List(ctx context.Context, dir string) (files []File, err error) {
	name := h.name(dir)
	err = h.call(ctx, "list", name, func() error {
		open, err := h.client.Open(name)
		if err != nil {
			return err
		}
		defer open.Close()
		if !open.Stat().IsDir() {
			return syscall.ENOTDIR
		}
		entries, err := open.Readdir(0)
		files = nil
		for _, entry := range entries {
			files = append(files, h.describe(Join(name, entry.Name()), entry))
		}
		return err
	})
	slices.SortFunc(files, byPath)
	return files, err
}

func (h *hdfsFS) Delete(ctx context.Context, path string) error {
	return h.call(ctx, "delete", h.name(path), func() error { return h.client.RemoveAll(h.name(path)) })
}

// hdfsReader takes turns at one stream, which a data node sends ahead.
type hdfsReader struct {
	ctx  context.Context
	hdfs *hdfsFS
	name string

	mu   sync.Mutex
	file *hdfs.FileReader
}

func (h *hdfsFS) Open(ctx context.Context, path string) (Reader, error) {
	r := &hdfsReader{ctx: ctx, hdfs: h, name: h.name(path)}
	err := h.call(ctx, "open", r.name, func() (err error) {
		if r.file, err = h.client.Open(r.name); err != nil {
			return err
		}
		if r.file.Stat().IsDir() {
			return explain(fs.ErrInvalid, "it is a directory")
		}
		// This asks where the blocks are, so that no read needs a name node.
		_, err = r.file.Read(nil)
		return ignoreEOF(err)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *hdfsReader) ReadAt(p []byte, offset int64) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if offset >= r.file.Stat().Size() {
		return 0, io.EOF
	}
	// Without a deadline, a silent data node would not be given up for another.
	_ = r.file.SetDeadline(time.Now().Add(hdfsReplyTimeout))
	n, err := r.file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) && offset+int64(n) < r.file.Stat().Size() {
		err = errors.New("the data nodes' answer broke off")
	}
	if ignoreEOF(err) != nil {
		err = pathError("read", r.hdfs.path(r.name), hdfsCause(err))
	}
	return n, err
}

func ignoreEOF(err error) error {
	if err == io.EOF {
		return nil
	}
	return err
}

func (r *hdfsReader) Stat() (File, error) { return r.hdfs.Stat(r.ctx, r.hdfs.path(r.name)) }

func (r *hdfsReader) Close() error { return r.file.Close() }
