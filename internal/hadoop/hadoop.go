// Package hadoop is the hadoop command, as far as Streaming jobs and the tools
// around them use it. Its options, messages and exit codes are Hadoop's.
package hadoop

import (
	"context"
	"fmt"
	"io"

	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/fileops"
)

// version is that of the Hadoop which this is tested against. Tools choose their commands by it.
const version = "3.4.2"

// exitUsage is the hadoop script's own code for a command that it cannot make sense of.
const exitUsage = 255

// Programs are the names under which the weft binary is this command.
var Programs = []string{"hadoop", "hdfs", "mapred", "yarn"}

// Usage describes the commands.
const Usage = `  hadoop jar STREAMING_JAR OPTION...   run a Streaming job; -help lists the options
  mapred streaming OPTION...           the same
  hadoop fs -COMMAND ARGUMENT...       work with files; -help lists the commands
  hdfs dfs -COMMAND ARGUMENT...        the same
  hadoop version                       print the version of Hadoop that this stands in for
  hadoop home DIR                      lay out a HADOOP_HOME, for tools that look for one`

// Command is what the hadoop command needs of weft.
type Command struct {
	Console *console.Console
	// Stdin and Stdout carry files' content.
	Stdin  io.Reader
	Stdout io.Writer
	// WeftVersion is printed after Hadoop's.
	WeftVersion string
	// Files is called once, if files are needed.
	Files func() (fileops.Files, error)
	// Run submits a job. Unless it is detached, Run returns what watch does.
	Run func(request client.Request, detach bool, watch Watcher) error
}

// Watcher shows a job until it ends.
type Watcher = func(ctx context.Context, cluster *client.Client, id string) error

// Main returns the exit code.
func (c *Command) Main(ctx context.Context, args []string) int {
	if len(args) == 0 {
		args = []string{"help"}
	}
	switch name, args := args[0], args[1:]; name {
	case "jar":
		return c.jar(ctx, args)
	case "streaming":
		return c.streaming(ctx, args)
	case "fs", "dfs":
		return c.fs(ctx, args)
	case "version":
		fmt.Fprintf(c.Stdout, "Hadoop %s\nThis is weft %s, standing in for it.\n", version, c.WeftVersion)
		return 0
	case "home":
		return c.Console.Exit("hadoop home", c.home(args))
	case "help", "-help", "--help", "-h":
		fmt.Fprintf(c.Stdout, "Usage:\n%s\n", Usage)
		return 0
	case "job", "application", "app", "logs", "node", "queue":
		c.Console.Notef("hadoop: Weft has no command %q here. Use `weft job`, `weft app`, `weft node` or `weft queue`", name)
		return exitUsage
	default:
		c.Console.Notef("hadoop: Weft has no command %q. It has:\n%s", name, Usage)
		return exitUsage
	}
}
