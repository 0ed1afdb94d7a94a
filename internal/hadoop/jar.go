package hadoop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
)

// The exit codes of Hadoop Streaming.
const (
	// exitFailed is also for a command line that is wrong.
	exitFailed       = 1
	exitFileNotFound = 2
	exitInvalid      = 3
	// exitOther is also for an output that exists: Hadoop has the code 4 for that, but never uses it.
	exitOther = 5
)

func (c *Command) jar(ctx context.Context, args []string) int {
	if len(args) == 0 {
		c.Console.Notef("%s", streamingUsage)
		return exitUsage
	}
	if name := filepath.Base(args[0]); !strings.Contains(strings.ToLower(name), "streaming") {
		c.Console.Notef("Not a valid JAR: %s: Weft runs no Java, and stands in only for the hadoop-streaming jar", args[0])
		return exitUsage
	}
	return c.streaming(ctx, args[1:])
}

func (c *Command) streaming(ctx context.Context, args []string) int {
	job, err := parseStreamJob(args)
	if err == nil && job.help {
		fmt.Fprintln(c.Stdout, streamingUsage)
		return 0
	}
	log := logger{c.Console}
	if err != nil {
		log.print("ERROR", streamJobSource, "%v\nTry -help for more information", err)
		c.Console.Notef(commandFailed)
		return exitFailed
	}
	for _, option := range job.ignored {
		log.print("WARN", streamJobSource, "%s is ignored, as Weft runs no Java", option)
	}
	if err = c.submit(ctx, job, log); err == nil {
		return 0
	}
	if _, ended := errors.AsType[*client.JobError](err); ended {
		log.print("ERROR", streamJobSource, "Job not successful!")
	} else if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.CodeOutputExists {
		// The cluster's own words offer --overwrite, which Hadoop's command lacks.
		log.print("ERROR", streamJobSource, "Error Launching job : Output directory %s already exists", job.output)
	} else {
		log.print("ERROR", streamJobSource, "Error Launching job : %v", err)
	}
	c.Console.Notef(commandFailed)
	return exitCode(err)
}

func (c *Command) submit(ctx context.Context, job *streamJob, log logger) error {
	paths, err := newNamespace(job.conf)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "weft-hadoop-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	request := job.request(paths)
	if err := c.addSideFiles(ctx, &request, job.sideFiles, paths, scratch); err != nil {
		return err
	}
	if err := c.Run(request, job.background, log.watch); err != nil || job.background {
		return err
	}
	log.print("INFO", streamJobSource, "Output directory: %s", job.output)
	return nil
}

func exitCode(err error) int {
	if _, ended := errors.AsType[*client.JobError](err); ended {
		return exitFailed
	}
	if errors.Is(err, fs.ErrNotExist) {
		return exitFileNotFound
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.CodeInvalid {
		return exitInvalid
	}
	return exitOther
}
