// Pagerank repeats one job until the ranks settle. The program submits itself:
// it is the loop when you start it, and a task when the cluster does. An input
// line holds a page and the pages it links to.
//
//	CGO_ENABLED=0 go run ./examples/pagerank examples/pagerank/testdata ranks
//
// It needs WEFT_CLUSTER and WEFT_TOKEN, which "weft up" provides.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/mrruntime/mr"
)

const maxRounds = 100

func main() {
	mr.Serve(job)
	if len(os.Args) != 3 {
		log.Fatal("usage: pagerank LINKS OUTPUT")
	}
	ranks, err := iterate(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ranks)
}

// iterate returns the directory of the last round.
func iterate(ctx context.Context, input, output string) (string, error) {
	cluster, err := client.FromEnv()
	if err != nil {
		return "", err
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	for round := 1; round <= maxRounds; round++ {
		ranks := fmt.Sprintf("%s/round-%d", output, round)
		status, err := cluster.Run(ctx, client.Request{
			Binary: self,
			Inputs: []string{input},
			Output: ranks,
			Conf:   map[string]string{"ranked": strconv.FormatBool(round > 1)},
		})
		if err != nil || status.Counters["pagerank"]["moved"] == 0 {
			return ranks, err
		}
		input = ranks
	}
	return "", fmt.Errorf("the ranks still move after %d rounds", maxRounds)
}
