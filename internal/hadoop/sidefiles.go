package hadoop

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/fileops"
)

// sideFile is one item of -files, -archives or their older forms.
type sideFile struct {
	// uri may end in #NAME.
	uri     string
	archive bool
	// onDefaultFS is unset if a uri without a scheme is a local file.
	onDefaultFS bool
}

func (f sideFile) source() string {
	source, _, _ := strings.Cut(f.uri, "#")
	return source
}

// name is the file's in a command's working directory.
func (f sideFile) name() string {
	_, name, _ := strings.Cut(f.uri, "#")
	return cmp.Or(name, path.Base(f.source()))
}

// localPath is false unless the command line itself says that the file is on this machine.
func (f sideFile) localPath() (string, bool) {
	from := namespace{}.locate(f.source())
	return from.rest, from.root == "" && !f.onDefaultFS
}

// addSideFiles brings the files to this machine, from where a job's files are sent.
func (c *Command) addSideFiles(ctx context.Context, request *client.Request, sideFiles []sideFile, paths namespace, scratch string) error {
	files := sync.OnceValues(c.Files)
	for i, file := range sideFiles {
		name, spare := file.name(), filepath.Join(scratch, strconv.Itoa(i))
		local, isLocal := file.localPath()
		if from := paths.locate(file.source()); !isLocal && from.root != "" {
			remote, err := files()
			if err != nil {
				return err
			}
			if err := remote.Copy(ctx, from.path(), spare, fileops.CopyOptions{}); err != nil {
				return err
			}
			local = spare
		}
		switch info, err := os.Stat(local); {
		case err != nil:
			return err
		case info.IsDir():
			if err := pack(local, spare+".tar"); err != nil {
				return err
			}
			request.Archives = append(request.Archives, spare+".tar#"+name)
		case file.archive:
			request.Archives = append(request.Archives, local+"#"+name)
		default:
			request.Files = append(request.Files, local+"#"+name)
		}
	}
	return nil
}

func pack(dir, to string) error {
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(file)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close())
}
