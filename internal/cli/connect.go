package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/onebox"
)

func (c *cli) addClusterFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&c.clusterURLs, "cluster", "",
		"use the cluster at these `URLS`, separated by commas (default $"+client.ClusterVariable+")")
}

// urls is empty if the user has named no cluster.
func (c *cli) urls() string { return cmp.Or(c.clusterURLs, os.Getenv(client.ClusterVariable)) }

// connect returns a client of the cluster that the user named, which reports
// an outage now and then while it rides it out.
func (c *cli) connect() (*client.Client, error) {
	if c.urls() == "" {
		return nil, errors.New("this needs a cluster: set WEFT_CLUSTER and WEFT_TOKEN, or start one with `weft up`")
	}
	cluster, err := client.At(c.urls())
	if err != nil {
		return nil, err
	}
	const repeatAfter = 30 * time.Second
	members := int64(strings.Count(c.urls(), ",") + 1)
	var failures, told atomic.Int64
	cluster.OnRetry = func(cause error) {
		// One dead member of several is no outage.
		if failures.Add(1) >= members && time.Since(time.Unix(told.Load(), 0)) > repeatAfter {
			told.Store(time.Now().Unix())
			c.console.Notef("Trying again: %v", cause)
		}
	}
	return cluster, nil
}

// action is what a command does with its arguments and a cluster.
type action func(ctx context.Context, cluster *client.Client, args []string) error

// onCluster runs an action on the cluster that the user named.
func (c *cli) onCluster(act action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		return act(cmd.Context(), cluster, args)
	}
}

// onJob runs an action where the job in the first argument is: on the cluster
// that the user named, or else among this machine's embedded runs.
func (c *cli) onJob(act action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		id, err := api.ParseAppID(args[0])
		if err != nil {
			return err
		}
		if c.urls() != "" {
			return c.onCluster(act)(cmd, args)
		}
		history, err := onebox.OpenHistory(cmd.Context())
		if err != nil {
			return err
		}
		defer history.Close()
		cluster, err := history.Client(id)
		if err != nil {
			return err
		}
		return act(cmd.Context(), cluster, args)
	}
}
