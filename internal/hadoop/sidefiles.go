package hadoop

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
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

// addSideFiles brings the files to this machine, from where a job's files are sent.
func (c *Command) addSideFiles(ctx context.Context, request *client.Request, sideFiles []sideFile, paths namespace, scratch string) error {
	files := sync.OnceValues(c.Files)
	for i, file := range sideFiles {
		if file.uri == "" || slices.Contains(sideFiles[:i], file) {
			continue
		}
		uri, name, _ := strings.Cut(file.uri, "#")
		from := paths.locate(uri)
		if !file.onDefaultFS && from.spelled == "" {
			from = location{rest: uri}
		}
		local, spare := from.path(), filepath.Join(scratch, strconv.Itoa(i))
		if name = cmp.Or(name, path.Base(local)); from.root != "" {
			remote, err := files()
			if err != nil {
				return err
			}
			// Other storage has no modes, and Hadoop lets a task run any of its files.
			if err := cmp.Or(remote.Copy(ctx, local, spare, fileops.CopyOptions{}), os.Chmod(spare, 0o755)); err != nil {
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
