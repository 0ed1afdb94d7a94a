// Package cli is the weft command: one file for each group of subcommands.
package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/cobra"

	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/jobbinary"
	"github.com/weftmr/weft/internal/jobflags"
	"github.com/weftmr/weft/mrruntime/builtin"
)

// cli is what the subcommands share.
type cli struct {
	console *console.Console
	// clusterURLs is the --cluster flag.
	clusterURLs string
}

// Main runs the command that args name, and returns its exit code.
func Main(args []string) int {
	c := &cli{console: console.New()}
	cobra.EnableCommandSorting = false
	run := c.runCommand()
	root := group("weft", "Run MapReduce jobs on this machine or on a cluster",
		run, c.newCommand(), c.jobCommand(), c.appCommand(), c.fsCommand(), c.hadoopCommand(), c.upCommand(), c.nodeCommand(), c.queueCommand(), c.clusterCommand(),
		c.tokenCommand(), c.secretCommand(), c.credentialsCommand(),
		c.resourceManagerCommand(), c.nodeManagerCommand(), c.versionCommand())
	root.Example = `  weft run wordcount -i README.md -o out    count words, with no cluster to set up
  weft job list                             see what has run
  weft up --nodes 2                         start a cluster on this machine`
	root.Version = version()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, err.Error()) })
	if cmd, rest, _ := root.Find(args); cmd == run {
		if err := jobflags.CheckDashes(run.Flags(), rest); err != nil {
			return c.console.Exit("weft", usageError(run, err.Error()))
		}
	}
	root.SetArgs(args)
	return c.console.Exit("weft", root.Execute())
}

// group makes a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.ArbitraryArgs,
		// The flags of a mistyped subcommand must not hide the typo.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var names []string
			for _, command := range commands {
				names = append(names, command.Name())
			}
			return usageError(cmd, fmt.Sprintf("there is no command %q%s", args[0], cmp.Or(suggestPlace(cmd, args[0]), suggest(args[0], names))))
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

// suggestPlace is suggest for a word that is right, but belongs after another command.
func suggestPlace(parent *cobra.Command, word string) string {
	_, isJob := builtin.Lookup(word)
	for _, cmd := range parent.Commands() {
		if below, _, _ := cmd.Find([]string{word}); below != cmd || isJob && !parent.HasParent() && cmd.Name() == "run" {
			return fmt.Sprintf("; did you mean `%s %s`?", cmd.CommandPath(), word)
		}
	}
	return ""
}

// suggest ends a sentence about an unknown word, naming what it may be a slip for.
func suggest(word string, known []string) string {
	const slip = 2
	distance := func(name string) int { return levenshtein.ComputeDistance(strings.ToLower(word), name) }
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) > min(slip, len(nearest)-1) {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

func usageError(cmd *cobra.Command, problem string) error {
	return fmt.Errorf("%s\nSee `%s --help`", problem, cmd.CommandPath())
}

// arguments accepts the words that a command's Use line promises.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, strings.Fields(cmd.Use)[1+len(args)]+" is missing")
		case len(args) > most:
			return usageError(cmd, fmt.Sprintf("unexpected argument %q", args[most]))
		}
		return nil
	}
}

// release is set by the linker, for release archives and images.
var release string

func version() string {
	info, _ := debug.ReadBuildInfo()
	return cmp.Or(release, info.Main.Version, "(devel)")
}

func (c *cli) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			build := map[string]string{"version": version(), "go": runtime.Version(), "platform": jobbinary.ThisMachine}
			return c.console.Print(build, func(w io.Writer) {
				fmt.Fprintln(w, "weft", build["version"], build["go"], build["platform"])
			})
		},
	}
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) addJSONFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().BoolVar(&c.console.JSON, "json", false, "print JSON")
}
