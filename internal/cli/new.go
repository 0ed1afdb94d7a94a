package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/internal/scaffold"
)

func (c *cli) newCommand() *cobra.Command {
	var sdk string
	cmd := &cobra.Command{
		Use:   "new NAME",
		Short: "Start a job of your own, with a test",
		Long: `Write a Go module in the new directory NAME, with a job and its test.

The module takes the SDK from Weft's source on this machine. Without --sdk, that
is looked for beside this program, where this program was built, and around the
working directory.`,
		Example: `  weft new myjob && cd myjob
  go test
  weft run . -i main.go -o out`,
		Args: arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			found, err := scaffold.FindSDK(sdk)
			if err != nil {
				return err
			}
			if err := scaffold.Write(args[0], found); err != nil {
				return err
			}
			c.console.Notef("Wrote %s and its test, with the SDK in %s. In that directory, try:\n\n  go test\n  weft run . -i main.go -o out",
				filepath.Join(args[0], "main.go"), found.Dir)
			return nil
		},
	}
	cmd.Flags().StringVar(&sdk, "sdk", "", "take the SDK from Weft's source in this `DIR`")
	return cmd
}
