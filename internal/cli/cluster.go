package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
)

func (c *cli) nodeCommand() *cobra.Command {
	cmd := group("node", "List and drain a cluster's nodes",
		&cobra.Command{Use: "list", Short: "List the nodes", Args: arguments(0, 0), RunE: c.onCluster(c.listNodes)},
		&cobra.Command{
			Use: "drain NODE_ID", Short: "Give a node no more work, and let it exit once nothing needs it",
			Args: arguments(1, 1), RunE: c.onCluster(c.drainNode),
		})
	c.addClusterFlag(cmd)
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) listNodes(ctx context.Context, cluster *client.Client, _ []string) error {
	nodes, err := cluster.Nodes(ctx)
	if err != nil {
		return err
	}
	return c.console.Print(append([]api.Node{}, nodes...), func(w io.Writer) {
		table := console.NewTable(w)
		table.Row("ID", "STATE", "CONTAINERS", "VCORES", "MEMORY", "RESOURCES", "RACK", "LABELS", "URL", "PROBLEM")
		for _, node := range nodes {
			vcores, memory := usage(node.Used, node.Capacity)
			table.Row(node.ID, node.State, node.Containers, vcores, memory, namedUsage(node.Used, node.Capacity),
				cmp.Or(node.Rack, "-"), cmp.Or(strings.Join(node.Labels, ","), "-"), node.URL, node.Problem)
		}
		table.Flush()
	})
}

func usage(used, capacity api.Resources) (vcores, memory string) {
	return fmt.Sprintf("%g of %g", used.VCores, capacity.VCores),
		console.Bytes(used.MemoryMB<<20) + " of " + console.Bytes(capacity.MemoryMB<<20)
}

func namedUsage(used, capacity api.Resources) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(capacity.Named)) {
		parts = append(parts, fmt.Sprintf("%d of %d %s", used.Named[name], capacity.Named[name], name))
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}

func (c *cli) drainNode(ctx context.Context, cluster *client.Client, args []string) error {
	if err := cluster.Drain(ctx, args[0]); err != nil {
		return err
	}
	return c.listNodes(ctx, cluster, nil)
}

func (c *cli) clusterCommand() *cobra.Command {
	cmd := group("cluster", "Inspect a cluster, change its ResourceManagers and back it up",
		&cobra.Command{Use: "status", Short: "Show the leader and the capacity", Args: arguments(0, 0), RunE: c.onCluster(c.clusterStatus)},
		c.checkCommand(),
		&cobra.Command{Use: "members", Short: "List the ResourceManagers", Args: arguments(0, 0), RunE: c.onCluster(c.listMembers)},
		&cobra.Command{
			Use: "add HOST:PORT", Short: "Add the empty ResourceManager that is running at this RPC address",
			Args: arguments(1, 1), RunE: c.onCluster(c.addMember),
		},
		&cobra.Command{
			Use: "remove HOST:PORT", Short: "Remove the ResourceManager that has this RPC address",
			Args: arguments(1, 1), RunE: c.onCluster(c.removeMember),
		},
		&cobra.Command{
			Use: "backup FILE", Short: "Save the state that `weft resourcemanager --restore` takes over",
			Args: arguments(1, 1), RunE: c.onCluster(c.backup),
		})
	c.addClusterFlag(cmd)
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) clusterStatus(ctx context.Context, cluster *client.Client, _ []string) error {
	about, err := cluster.Cluster(ctx)
	if err != nil {
		return err
	}
	return c.console.Print(about, func(w io.Writer) {
		vcores, memory := usage(about.Used, about.Capacity)
		table := console.NewTable(w)
		table.Row("Leader:", about.Leader)
		table.Row("Nodes:", about.Nodes)
		table.Row("Vcores in use:", vcores)
		table.Row("Memory in use:", memory)
		table.Row("Platform:", about.Platform)
		table.Row("Shared roots:", strings.Join(about.SharedRoots, " "))
		table.Flush()
	})
}

func (c *cli) listMembers(ctx context.Context, cluster *client.Client, _ []string) error {
	members, err := cluster.Members(ctx)
	if err != nil {
		return err
	}
	return c.console.Print(members, func(w io.Writer) {
		table := console.NewTable(w)
		table.Row("ADDRESS", "ROLE", "VOTES", "ANSWERS")
		yesOrNo := map[bool]string{true: "yes", false: "no"}
		for _, member := range members {
			table.Row(member.Address, map[bool]string{true: "leader", false: "follower"}[member.Leader],
				yesOrNo[member.Voter], yesOrNo[member.Reachable])
		}
		table.Flush()
	})
}

func (c *cli) addMember(ctx context.Context, cluster *client.Client, args []string) error {
	if err := cluster.AddMember(ctx, args[0]); err != nil {
		return err
	}
	return c.listMembers(ctx, cluster, nil)
}

func (c *cli) removeMember(ctx context.Context, cluster *client.Client, args []string) error {
	if err := cluster.RemoveMember(ctx, args[0]); err != nil {
		return err
	}
	return c.listMembers(ctx, cluster, nil)
}

// backup replaces an earlier one only when the new one is whole.
func (c *cli) backup(ctx context.Context, cluster *client.Client, args []string) error {
	path := args[0]
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".backup")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(cluster.Backup(ctx, draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return c.console.Print(map[string]string{"path": path}, func(w io.Writer) { fmt.Fprintln(w, "Saved", path) })
}
