package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/daemon"
	"github.com/weftmr/weft/internal/jobflags"
)

func (c *cli) tokenCommand() *cobra.Command {
	var role string
	create := &cobra.Command{
		Use: "create USER", Short: "Print a new token, which cannot be shown again", Args: arguments(1, 1),
		Example: `  weft token create alice
  weft token create prometheus --role metrics`,
		RunE: c.onCluster(func(ctx context.Context, cluster *client.Client, args []string) error {
			token, err := cluster.CreateToken(ctx, api.TokenRequest{User: args[0], Role: api.Role(role)})
			if err != nil {
				return err
			}
			return c.console.Print(token, func(w io.Writer) { fmt.Fprintln(w, token.Token) })
		}),
	}
	create.Flags().StringVar(&role, "role", string(api.UserRole), "the token's `ROLE`: user, admin or metrics")
	cmd := group("token", "Create, list and revoke users' tokens", create,
		&cobra.Command{Use: "list", Short: "List the tokens", Args: arguments(0, 0), RunE: c.onCluster(c.listTokens)},
		&cobra.Command{Use: "revoke ID", Short: "Make a token useless", Args: arguments(1, 1), RunE: c.onCluster(c.revokeToken)})
	c.addClusterFlag(cmd)
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) listTokens(ctx context.Context, cluster *client.Client, _ []string) error {
	tokens, err := cluster.Tokens(ctx)
	if err != nil {
		return err
	}
	return c.console.Print(tokens, func(w io.Writer) {
		table := console.NewTable(w)
		table.Row("ID", "USER", "ROLE", "CREATED", "REVOKED")
		for _, token := range tokens {
			revoked := ""
			if !token.Revoked.IsZero() {
				revoked = token.Revoked.Local().Format(time.DateTime)
			}
			table.Row(token.ID, token.User, token.Role, token.Created.Local().Format(time.DateTime), revoked)
		}
		table.Flush()
	})
}

// revokeToken also takes a whole token, such as one that has leaked, and keeps it out of the URL.
func (c *cli) revokeToken(ctx context.Context, cluster *client.Client, args []string) error {
	id, whole := auth.UserTokenID(args[0])
	if !whole {
		id = args[0]
	}
	if err := cluster.RevokeToken(ctx, id); err != nil {
		return err
	}
	return c.listTokens(ctx, cluster, nil)
}

func (c *cli) secretCommand() *cobra.Command {
	cmd := group("secret", "Give a secret variable to every job in a queue",
		&cobra.Command{
			Use: "set QUEUE NAME", Short: "Store the variable NAME from this environment", Args: arguments(2, 2),
			RunE: c.onCluster(setQueueSecret),
		},
		&cobra.Command{
			Use: "remove QUEUE NAME", Short: "Withhold it from the containers that start from now on", Args: arguments(2, 2),
			RunE: c.onCluster(func(ctx context.Context, cluster *client.Client, args []string) error {
				return cluster.RemoveQueueSecret(ctx, args[0], args[1])
			}),
		})
	c.addClusterFlag(cmd)
	return cmd
}

func setQueueSecret(ctx context.Context, cluster *client.Client, args []string) error {
	queue, name := args[0], args[1]
	secrets, err := jobflags.Secrets([]string{name})
	if err != nil {
		return err
	}
	return cluster.PutQueueSecret(ctx, queue, name, secrets[name])
}

func (c *cli) credentialsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "credentials DIR", Short: "Create a cluster's secret, first token and CA certificate", Args: arguments(1, 1),
		Long: "Create a cluster's secret, first token and CA certificate in DIR. A secret or token that is there stays.",
		RunE: func(_ *cobra.Command, args []string) error {
			files, err := daemon.EnsureCredentials(args[0])
			if err != nil {
				return err
			}
			return c.console.Print(files, func(w io.Writer) {
				table := console.NewTable(w)
				table.Row(files.Secret, "for every daemon's --secret-file")
				table.Row(files.Token, "for the ResourceManagers' --token-file, and the admin's "+client.TokenVariable)
				table.Row(files.CA, "for every client's "+client.CAVariable+"; it is public")
				table.Flush()
			})
		},
	}
	c.addJSONFlag(cmd)
	return cmd
}
