package task

import (
	"context"
	"fmt"
	"io"
	"os"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/program"
)

// ReplayVariable, in the environment of a job's binary, names a file that holds
// an mrpb.Attempt. The binary then replays that map and exits.
const ReplayVariable = "WEFT_REPLAY"

// ReplayMain replays the attempt in a file to standard output, and returns the exit code.
func (p *Program) ReplayMain(path string) int {
	spec := new(mrpb.Attempt)
	content, err := os.ReadFile(path)
	if err == nil {
		err = proto.Unmarshal(content, spec)
	}
	if err == nil {
		err = p.replay(spec, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// replay maps an attempt's split, and prints the records in place of storing them.
func (p *Program) replay(spec *mrpb.Attempt, w io.Writer) error {
	a := newAttempt(storage.WithAccess(context.Background(), storage.OwnAccess()), spec)
	a.rehearsal = true
	return a.explain(a.run(func() error {
		step, _, err := p.step(spec.Conf, spec.Step)
		if err != nil {
			return err
		}
		return a.mapSplit(step.Code.MapToText(a, w), program.MappingOnly)
	}))
}
