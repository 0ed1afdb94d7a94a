package main

import (
	"context"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
)

func (b *bench) userWorkloads() []workload {
	tiny := dataset{"zipf", 100_000, 1, zipfText}
	asUser := func(c *cluster, input, output string) (measurement, error) {
		token, err := c.CreateToken(context.Background(), api.TokenRequest{User: "alice"})
		if err != nil {
			return measurement{}, err
		}
		c.env = append(c.env, client.TokenVariable+"="+token.Token)
		return secondRun(countWords())(c, input, output)
	}
	return []workload{{"tiny-users", "count the words in 100 kB, under the lenient and the strict confinement", []contender{
		{"one user", tiny, b.onCluster(nil, secondRun(countWords()))},
		{"several users", tiny, b.onCluster(nil, asUser)},
	}, summarizeOutput}}
}
