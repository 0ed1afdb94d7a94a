package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/fileops"
	"github.com/weftmr/weft/internal/interrupt"
	"github.com/weftmr/weft/internal/onebox"
)

// fsRun is one use of `weft fs`.
type fsRun struct {
	*cli
	viaCluster, recursive, overwrite bool
	// here is what this machine reaches. there is the same, unless viaCluster.
	here, there fileops.Files
}

func (c *cli) fsCommand() *cobra.Command {
	r := &fsRun{cli: c}
	command := func(use, short string, least int, run func(context.Context, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: arguments(least, math.MaxInt), RunE: func(_ *cobra.Command, args []string) error {
			if err := r.open(); err != nil {
				return err
			}
			for i, path := range args {
				args[i] = api.WithSlashes(path)
			}
			return run(context.Background(), args)
		}}
	}
	ls := command("ls [PATH...]", "List files and directories (default weft:///)", 0, r.list)
	put := command("put SOURCE... DESTINATION", "Upload files and directories, or - for standard input", 2, r.put)
	get := command("get SOURCE... DESTINATION", "Download files and directories", 2, r.get)
	cat := command("cat PATH...", "Print files", 1, r.cat)
	rm := command("rm PATH...", "Remove files", 1, r.remove)
	du := command("du [PATH...]", "Add up the sizes of files (default weft:///)", 0, r.usage)
	put.Aliases = []string{"cp"}
	ls.Flags().BoolVarP(&r.recursive, "recursive", "r", false, "list all that is below")
	rm.Flags().BoolVarP(&r.recursive, "recursive", "r", false, "remove directories, with all they hold")
	for _, cmd := range []*cobra.Command{put, get} {
		cmd.Flags().BoolVar(&r.overwrite, "overwrite", false, "replace files that exist")
	}
	cmd := group("fs", "Work with files in the cluster store, S3 and HDFS", ls, put, get, cat, rm, du)
	cmd.Example = `  weft fs put logs weft:///logs
  weft fs ls 's3://bucket/logs/*.gz'
  weft fs cat 'hdfs:///out/part-*'
  weft fs get --via-cluster /mnt/data/out .`
	cmd.PersistentFlags().BoolVar(&r.viaCluster, "via-cluster", false, "reach the cluster's shared roots through its REST port, as weft:/// always is")
	c.addClusterFlag(cmd)
	c.addJSONFlag(cmd)
	return cmd
}

// files has weft:/// on the cluster that the user named, or else in the store of embedded runs.
func (c *cli) files() (fileops.Files, error) {
	if c.urls() != "" {
		cluster, err := c.connect()
		return fileops.New(cluster, ""), err
	}
	home, err := onebox.FindHome()
	return fileops.New(nil, home.DataDir()), err
}

func (r *fsRun) open() (err error) {
	r.here, err = r.files()
	if r.there = r.here; err != nil || !r.viaCluster {
		return err
	}
	cluster, err := r.connect()
	r.there = fileops.Files{Volume: cluster.Files()}
	return err
}

// expand resolves every pattern before anything is done with any.
func (r *fsRun) expand(ctx context.Context, patterns []string) ([]api.FileInfo, error) {
	if len(patterns) == 0 {
		patterns = []string{api.StoreScheme + "/"}
	}
	var files []api.FileInfo
	for _, pattern := range patterns {
		matches, err := r.there.Glob(ctx, pattern)
		if err != nil {
			return nil, err
		}
		files = append(files, matches...)
	}
	return files, nil
}

func (r *fsRun) list(ctx context.Context, args []string) error {
	named, err := r.expand(ctx, args)
	if err != nil {
		return err
	}
	files := []api.FileInfo{}
	for _, file := range named {
		if !file.IsDir {
			files = append(files, file)
			continue
		}
		err := r.there.Walk(ctx, file.Path, func(entry api.FileInfo) error {
			if files = append(files, entry); !r.recursive {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return r.console.Print(files, func(w io.Writer) {
		table := console.NewTable(w)
		for _, file := range files {
			size, modified := console.Bytes(file.Size), "-"
			if file.IsDir {
				size, file.Path = "-", file.Path+"/"
			}
			if !file.Modified.IsZero() {
				modified = file.Modified.Local().Format(time.DateTime)
			}
			table.Row(size, modified, file.Path)
		}
		table.Flush()
	})
}

func (r *fsRun) usage(ctx context.Context, args []string) error {
	type usage struct {
		Path  string `json:"path"`
		Files int64  `json:"files"`
		Bytes int64  `json:"bytes"`
	}
	named, err := r.expand(ctx, args)
	if err != nil {
		return err
	}
	var totals []usage
	for _, file := range named {
		total := usage{Path: file.Path}
		count := func(entry api.FileInfo) error {
			if !entry.IsDir {
				total.Files, total.Bytes = total.Files+1, total.Bytes+entry.Size
			}
			return nil
		}
		if err = count(file); file.IsDir {
			err = r.there.Walk(ctx, file.Path, count)
		}
		if err != nil {
			return err
		}
		totals = append(totals, total)
	}
	return r.console.Print(totals, func(w io.Writer) {
		table := console.NewTable(w)
		for _, total := range totals {
			table.Row(console.Bytes(total.Bytes), console.Count(total.Files, "file"), total.Path)
		}
		table.Flush()
	})
}

func (r *fsRun) cat(ctx context.Context, args []string) error {
	files, err := r.expand(ctx, args)
	if err != nil {
		return err
	}
	return r.there.Concatenate(ctx, files, os.Stdout)
}

func (r *fsRun) remove(ctx context.Context, args []string) error {
	files, err := r.expand(ctx, args)
	if err != nil {
		return err
	}
	if err = r.there.RemoveEach(ctx, files, r.recursive); errors.Is(err, syscall.EISDIR) {
		return fmt.Errorf("%w; -r removes it with all it holds", err)
	}
	if err != nil {
		return err
	}
	var removed []string
	for _, file := range files {
		removed = append(removed, file.Path)
	}
	return r.console.Print(removed, func(io.Writer) {})
}

func (r *fsRun) put(ctx context.Context, args []string) error {
	if len(args) != 2 || args[0] != "-" {
		return r.copy(r.here, r.there, args)
	}
	if err := r.there.Write(ctx, args[1], os.Stdin, r.overwrite); err != nil {
		return adviseOverwrite(err)
	}
	file, err := r.there.Stat(ctx, args[1])
	if err != nil {
		return err
	}
	return r.reportCopied([]fileops.Transfer{{From: "-", To: file.Path, Size: file.Size}})
}

func (r *fsRun) get(_ context.Context, args []string) error { return r.copy(r.there, r.here, args) }

// copy drops its unfinished files when it is interrupted.
func (r *fsRun) copy(from, to fileops.Files, args []string) error {
	ctx, _ := interrupt.Listen()
	transfers, err := from.Plan(ctx, args[:len(args)-1], to, args[len(args)-1])
	if err != nil {
		return err
	}
	bar := r.console.StartTransfer(totalSize(transfers))
	err = from.Send(ctx, transfers, to, fileops.CopyOptions{Overwrite: r.overwrite, Progress: bar.Add})
	if bar.Stop(); err != nil {
		return adviseOverwrite(err)
	}
	return r.reportCopied(transfers)
}

func adviseOverwrite(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w; --overwrite replaces it", err)
	}
	return err
}

func totalSize(transfers []fileops.Transfer) (bytes int64) {
	for _, transfer := range transfers {
		bytes += transfer.Size
	}
	return bytes
}

func (r *fsRun) reportCopied(transfers []fileops.Transfer) error {
	return r.console.Print(transfers, func(w io.Writer) {
		fmt.Fprintf(w, "Copied %s, %s\n", console.Count(int64(len(transfers)), "file"), console.Bytes(totalSize(transfers)))
	})
}
