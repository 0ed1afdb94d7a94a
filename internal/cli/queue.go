package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/rm/queues"
)

func (c *cli) queueCommand() *cobra.Command {
	cmd := group("queue", "List and change the queues that share a cluster",
		&cobra.Command{Use: "list", Short: "Show what each queue is promised, holds and wants", Args: arguments(0, 0), RunE: c.onCluster(c.listQueues)},
		c.queueSetCommand(),
		&cobra.Command{Use: "remove QUEUE", Short: "Remove an empty queue", Args: arguments(1, 1), RunE: c.onCluster(c.removeQueue)},
		&cobra.Command{
			Use: "apply FILE", Short: "Replace all queues with those in a YAML or JSON file",
			Args: arguments(1, 1), RunE: c.onCluster(c.applyQueues),
		},
		&cobra.Command{
			Use: "move ID QUEUE", Short: "Take a job or an application to another queue",
			Args: arguments(2, 2), RunE: c.onCluster(c.move),
		},
		c.queuePriorityCommand())
	cmd.Example = `  weft queue set etl --guarantee 60 --maximum 80
  weft run sort -i data -o sorted --queue etl
  weft queue priority job_1700000000000_0001 HIGH`
	c.addClusterFlag(cmd)
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) listQueues(ctx context.Context, cluster *client.Client, _ []string) error {
	list, err := cluster.Queues(ctx)
	if err != nil {
		return err
	}
	return c.console.Print(list, func(w io.Writer) {
		table := console.NewTable(w)
		table.Row("QUEUE", "GUARANTEE", "MAXIMUM", "PER USER", "POLICY", "RUNNING", "PENDING", "HOLDS", "WANTS")
		for _, q := range list {
			table.Row(q.Name, share(q.GuaranteePercent), share(q.MaximumPercent), share(q.UserLimitPercent), q.Policy,
				q.Running, q.Pending, amount(q.Used), amount(q.Demand))
		}
		table.Flush()
	})
}

func share(percent float64) string {
	if percent == 0 {
		return "-"
	}
	return fmt.Sprintf("%g%%", percent)
}

func amount(r api.Resources) string {
	if r.MemoryMB == 0 {
		return "-"
	}
	parts := []string{fmt.Sprintf("%g vcores", r.VCores), console.Bytes(r.MemoryMB << 20)}
	for _, name := range slices.Sorted(maps.Keys(r.Named)) {
		parts = append(parts, fmt.Sprint(r.Named[name], " ", name))
	}
	return strings.Join(parts, ", ")
}

func (c *cli) queueSetCommand() *cobra.Command {
	var given api.QueueDefinition
	cmd := &cobra.Command{
		Use:   "set QUEUE",
		Short: "Add a queue, or change one",
		Long: `Add a queue, or change one. What no flag names stays as it is.

A dot puts a queue inside another, as in etl.daily. Every percentage is of the
whole cluster, and 0 means none.`,
		Args: arguments(1, 1),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var((*percentage)(&given.GuaranteePercent), "guarantee", "let it always get back this `PERCENT` of the cluster")
	flags.Var((*percentage)(&given.MaximumPercent), "maximum", "let it borrow up to this `PERCENT`")
	flags.Var((*percentage)(&given.UserLimitPercent), "user-limit", "let one user hold up to this `PERCENT` in it")
	flags.StringVar(&given.Policy, "policy", "", "order its applications by this `POLICY`: fair (the default) or fifo")
	flags.StringVar(&given.Grace, "grace", "", "preempt borrowers once it has waited this `DURATION` (default: its parent's, or 15s)")
	flags.StringSliceVar(&given.Admins, "admins", nil, "let these `USERS` control everything in it")
	flags.StringSliceVar(&given.Submitters, "submitters", nil, "let only these `USERS` submit to it")
	flags.StringSliceVar(&given.Viewers, "viewers", nil, "let these `USERS` see everything in it; * is everyone")
	cmd.RunE = c.onCluster(func(ctx context.Context, cluster *client.Client, args []string) error {
		if args[0] == "" {
			return usageError(cmd, "QUEUE is empty")
		}
		list, err := cluster.Queues(ctx)
		if err != nil {
			return err
		}
		q := api.QueueDefinition{Name: queues.Canonical(args[0])}
		if i := slices.IndexFunc(list, func(known api.Queue) bool { return known.Name == q.Name }); i >= 0 {
			q = list[i].QueueDefinition
		}
		takeIfGiven(flags, "guarantee", &q.GuaranteePercent, given.GuaranteePercent)
		takeIfGiven(flags, "maximum", &q.MaximumPercent, given.MaximumPercent)
		takeIfGiven(flags, "user-limit", &q.UserLimitPercent, given.UserLimitPercent)
		takeIfGiven(flags, "policy", &q.Policy, given.Policy)
		takeIfGiven(flags, "grace", &q.Grace, given.Grace)
		takeIfGiven(flags, "admins", &q.Admins, given.Admins)
		takeIfGiven(flags, "submitters", &q.Submitters, given.Submitters)
		takeIfGiven(flags, "viewers", &q.Viewers, given.Viewers)
		if err := cluster.PutQueue(ctx, q); err != nil {
			return err
		}
		return c.listQueues(ctx, cluster, nil)
	})
	return cmd
}

func takeIfGiven[T any](flags *pflag.FlagSet, name string, field *T, value T) {
	if flags.Changed(name) {
		*field = value
	}
}

func (c *cli) removeQueue(ctx context.Context, cluster *client.Client, args []string) error {
	if err := cluster.RemoveQueue(ctx, args[0]); err != nil {
		return err
	}
	return c.listQueues(ctx, cluster, nil)
}

func (c *cli) applyQueues(ctx context.Context, cluster *client.Client, args []string) error {
	tree, err := queues.ReadFile(args[0])
	if err != nil {
		return err
	}
	var definitions []api.QueueDefinition
	for _, q := range tree {
		definitions = append(definitions, queues.Describe(q))
	}
	if err := cluster.ReplaceQueues(ctx, definitions); err != nil {
		return err
	}
	return c.listQueues(ctx, cluster, nil)
}

func (c *cli) move(ctx context.Context, cluster *client.Client, args []string) error {
	id, queue := args[0], args[1]
	if err := cluster.Move(ctx, id, queue); err != nil {
		return err
	}
	return c.console.Print(api.QueueChange{Queue: queue}, func(w io.Writer) { fmt.Fprintln(w, id, "is in queue", queue) })
}

func (c *cli) queuePriorityCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "priority ID PRIORITY",
		Short: "Change the place of a job or an application in its queue",
		Long: `Change the place of a job or an application in its queue. Higher goes first.

PRIORITY is a whole number, or VERY_LOW, LOW, NORMAL, HIGH or VERY_HIGH for -2 to 2.
Put -- before a negative number.`,
		Args: arguments(2, 2),
	}
	cmd.RunE = c.onCluster(func(ctx context.Context, cluster *client.Client, args []string) error {
		id, conf := args[0], settings.Conf{settings.Priority.Key: args[1]}
		if err := conf.Check(); err != nil {
			return err
		}
		priority := settings.Priority.Get(conf)
		if err := cluster.SetPriority(ctx, id, priority); err != nil {
			return err
		}
		return c.console.Print(api.PriorityChange{Priority: &priority}, func(w io.Writer) { fmt.Fprintln(w, id, "has priority", priority) })
	})
	return cmd
}
