package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/store"
)

// A job's credentials end with it, so an output on S3 or HDFS is described
// while it is finalized.
const (
	previewFile  = "preview.v1"
	previewLines = 100
)

func (f files) putPreview(ctx context.Context) error {
	if !storage.IsRemote(outputOf(f.app)) {
		return nil
	}
	output, err := report.Output(ctx, outputOf(f.app), previewLines)
	if err != nil {
		return err
	}
	content, err := json.Marshal(output)
	if err != nil {
		return err
	}
	return f.store.Put(ctx, store.ApplicationFile(f.app.Id, previewFile), content)
}

func (f files) preview(ctx context.Context, lines int) (*api.Output, error) {
	if err := checkUnmoved(outputOf(f.app)); err != nil {
		return nil, err
	}
	if !storage.IsRemote(outputOf(f.app)) {
		return report.Output(ctx, outputOf(f.app), lines)
	}
	content, err := f.Get(ctx, previewFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, api.CodeNotFound.Errorf("%s could not be read with the job's credentials when the job ended", outputOf(f.app))
	}
	if err != nil {
		return nil, err
	}
	output := new(api.Output)
	err = json.Unmarshal(content, output)
	output.Lines = output.Lines[:min(lines, len(output.Lines))]
	return output, err
}
