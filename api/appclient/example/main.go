// Example is the smallest useful AppMaster: it runs uname in one container.
//
//	go build -o master ./api/appclient/example
//	weft app submit --file master -- ./master
package main

import (
	"context"
	"log"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/appclient"
	"github.com/weftmr/weft/api/platformpb"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	env, err := api.ReadContainerEnv()
	if err != nil {
		return err
	}
	cluster, err := appclient.Connect(env)
	if err != nil {
		return err
	}
	defer cluster.Close()

	size := &platformpb.Resources{MemoryMb: 128, Millicores: 100}
	cluster.SetDemand(&platformpb.Demand{Asks: []*platformpb.Ask{{Id: 1, Resources: size, Total: 1}}})
	for {
		event, err := cluster.Next(ctx)
		if err != nil {
			return err
		}
		if granted := event.GetGranted(); granted != nil {
			cluster.Launch(granted.Id, &platformpb.LaunchSpec{Command: []string{"uname", "-a"}})
		}
		switch exit := event.GetExit(); {
		case exit == nil, exit.Reason == platformpb.ContainerExit_LOST, exit.Reason == platformpb.ContainerExit_PREEMPTED:
			// The demand stands, so a container that is taken away is replaced.
		case exit.Reason == platformpb.ContainerExit_EXITED && exit.ExitCode == 0:
			return cluster.Finish(ctx, platformpb.Outcome_SUCCEEDED, "")
		default:
			return cluster.Finish(ctx, platformpb.Outcome_FAILED, exit.Diagnostics)
		}
	}
}
