package hadoop

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weftmr/weft/internal/fileops"
	"github.com/weftmr/weft/mrruntime/settings"
)

// shell is one use of `hadoop fs`.
type shell struct {
	*Command
	ctx   context.Context
	files fileops.Files
	paths namespace
	flags []string
}

type shellCommand struct {
	// flags and operands are as the usage shows them.
	flags, operands string
	// Either run takes all the operands, or each takes them in turn, going on after an error.
	run  func(s *shell, operands []string) error
	each func(s *shell, operand string) error
}

var shellCommands = map[string]shellCommand{
	"ls":            {flags: "-R -d -h -C", operands: "[PATH...]", each: (*shell).list},
	"du":            {flags: "-s -h", operands: "[PATH...]", each: (*shell).usage},
	"count":         {flags: "-h", operands: "PATH...", each: (*shell).tally},
	"rmdir":         {operands: "DIR...", each: (*shell).removeEmpty},
	"cat":           {operands: "PATH...", each: (*shell).cat},
	"text":          {operands: "PATH...", each: (*shell).text},
	"test":          {flags: "-e -d -f -s -z", operands: "PATH", each: (*shell).test},
	"mkdir":         {flags: "-p", operands: "DIR...", each: (*shell).mkdir},
	"touchz":        {operands: "FILE...", each: (*shell).touch},
	"rm":            {flags: "-r -R -f -skipTrash", operands: "PATH...", each: (*shell).remove},
	"put":           {flags: "-f", operands: "LOCAL... [DESTINATION]", run: (*shell).put},
	"copyFromLocal": {flags: "-f", operands: "LOCAL... [DESTINATION]", run: (*shell).put},
	"get":           {flags: "-f", operands: "SOURCE... [LOCAL]", run: (*shell).get},
	"copyToLocal":   {flags: "-f", operands: "SOURCE... [LOCAL]", run: (*shell).get},
	"getmerge":      {operands: "SOURCE... LOCAL", run: (*shell).merge},
	"cp":            {flags: "-f", operands: "SOURCE... DESTINATION", run: (*shell).copy},
	"mv":            {operands: "SOURCE... DESTINATION", run: (*shell).move},
}

var oldShellCommands = map[string][]string{"-lsr": {"-ls", "-R"}, "-rmr": {"-rm", "-r"}, "-dus": {"-du", "-s"}}

// errFalse is the silent failure of -test.
var errFalse = errors.New("false")

func (c shellCommand) usage(name string) string {
	words := []string{"-" + name}
	for flag := range strings.FieldsSeq(c.flags) {
		words = append(words, "["+flag+"]")
	}
	return strings.Join(append(words, c.operands), " ")
}

// accepts reads the number of operands off their usage.
func (c shellCommand) accepts(count int) bool {
	most := len(strings.Fields(c.operands))
	least := most - strings.Count(c.operands, "[")
	if strings.Contains(c.operands, "...") {
		most = math.MaxInt
	}
	return least <= count && count <= most
}

func shellUsage() string {
	lines := []string{"Usage: hadoop fs [-D KEY=VALUE] [-conf FILE.xml] [-fs URI] COMMAND"}
	for _, name := range slices.Sorted(maps.Keys(shellCommands)) {
		lines = append(lines, shellCommands[name].usage(name))
	}
	return strings.Join(lines, "\n  ")
}

func (c *Command) fs(ctx context.Context, args []string) int {
	conf := settings.Conf{}
	args, err := confOptions(conf).parse(args)
	switch {
	case err != nil:
		c.Console.Notef("%v", err)
		return exitUsage
	case len(args) == 0:
		c.Console.Notef("%s", shellUsage())
		return exitUsage
	case args[0] == "-help" || args[0] == "-usage":
		fmt.Fprintln(c.Stdout, shellUsage())
		return 0
	case oldShellCommands[args[0]] != nil:
		args = slices.Concat(oldShellCommands[args[0]], args[1:])
	}
	name := strings.TrimPrefix(args[0], "-")
	command, known := shellCommands[name]
	if !known {
		c.Console.Notef("%s: Unknown command\n%s", args[0], shellUsage())
		return exitUsage
	}
	s, operands := &shell{Command: c, ctx: ctx}, args[1:]
	for len(operands) > 0 && strings.HasPrefix(operands[0], "-") && operands[0] != "-" {
		s.flags, operands = append(s.flags, operands[0]), operands[1:]
	}
	illegal := slices.ContainsFunc(s.flags, func(flag string) bool { return !slices.Contains(strings.Fields(command.flags), flag) })
	if illegal || !command.accepts(len(operands)) {
		c.Console.Notef("Usage: hadoop fs %s", command.usage(name))
		return exitUsage
	}
	code := 0
	for _, err := range s.run(command, conf, operands) {
		if err != nil {
			code = 1
		}
		if err != nil && !errors.Is(err, errFalse) {
			c.Console.Notef("%s: %v", name, err)
		}
	}
	return code
}

func (s *shell) run(command shellCommand, conf settings.Conf, operands []string) (outcomes []error) {
	// As a relative path, an unset variable would name the user's whole directory.
	if slices.Contains(operands, "") {
		return []error{errors.New("a path cannot be an empty string")}
	}
	var pathsErr, filesErr error
	s.paths, pathsErr = newNamespace(conf)
	s.files, filesErr = s.Files()
	if err := errors.Join(pathsErr, filesErr); err != nil {
		return []error{err}
	}
	if command.run != nil {
		return []error{command.run(s, operands)}
	}
	if len(operands) == 0 {
		operands = []string{"."}
	}
	for _, operand := range operands {
		outcomes = append(outcomes, about(operand, command.each(s, operand)))
	}
	return outcomes
}

func (s *shell) has(flags ...string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool { return slices.Contains(s.flags, flag) })
}

// about words the two errors that scripts look for as Hadoop does.
func about(operand string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("`%s': No such file or directory", operand)
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("`%s': File exists", operand)
	}
	return err
}
