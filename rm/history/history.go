// Package history keeps finished applications in the cluster store, which
// several clusters may share, and deletes what has been kept long enough.
//
//	history/APPLICATION         its record
//	keys/HASH/APPLICATION       empty; finds the applications with one key
//	swept/PERIOD                empty; retention has run in this period
package history

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm/state"
)

const recordDir = "history/"

// Archive is the finished applications of every cluster that uses a store.
type Archive struct{ Store *store.Store }

func keyDir(key state.Key) string {
	return fmt.Sprintf("keys/%x/", sha256.Sum256(fmt.Appendf(nil, "%q%q", key.User, key.Name)))
}

// Put stores a finished application and returns the record that stands, which
// is an earlier one if there was one.
func (a Archive) Put(ctx context.Context, app *platformpb.Application) (*platformpb.Application, error) {
	data, err := proto.Marshal(&statepb.HistoryRecord{Version: state.Version, Application: app})
	if err != nil {
		return nil, err
	}
	var writes errgroup.Group
	writes.Go(func() error { return a.Store.Put(ctx, recordDir+app.Id, data) })
	if key, keyed := state.KeyOf(app.Spec); keyed {
		writes.Go(func() error { return a.Store.Put(ctx, keyDir(key)+app.Id, nil) })
	}
	if err := writes.Wait(); err != nil {
		return nil, err
	}
	return a.Get(ctx, app.Id)
}

// Get gives state.ErrNotFound for an application that has no record.
func (a Archive) Get(ctx context.Context, id string) (*platformpb.Application, error) {
	data, err := a.Store.Get(ctx, recordDir+id)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s was %w", id, state.ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	path, record := a.Store.Path(recordDir+id), new(statepb.HistoryRecord)
	if err := state.Decode(path, data, record); err != nil {
		return nil, err
	}
	if record.Application.GetId() != id || record.Application.GetSpec() == nil {
		return nil, fmt.Errorf("%s is corrupt: it is not the record of %s", path, id)
	}
	return record.Application, nil
}

// WithKey returns the applications that have a submission's key.
func (a Archive) WithKey(ctx context.Context, spec *platformpb.ApplicationSpec) ([]*platformpb.Application, error) {
	key, keyed := state.KeyOf(spec)
	if !keyed {
		return nil, nil
	}
	ids, err := a.list(ctx, keyDir(key))
	if err != nil {
		return nil, err
	}
	var apps []*platformpb.Application
	for _, id := range ids {
		if app, err := a.Get(ctx, id); err == nil {
			apps = append(apps, app)
		} else if !errors.Is(err, state.ErrNotFound) {
			return nil, err
		}
	}
	return apps, nil
}

// IDs lists the applications that have a record, in no useful order.
func (a Archive) IDs(ctx context.Context) ([]string, error) { return a.list(ctx, recordDir) }

func (a Archive) list(ctx context.Context, dir string) ([]string, error) {
	files, err := a.Store.List(ctx, dir)
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = file.Path
	}
	return slices.DeleteFunc(ids, func(name string) bool { return !isApplicationID(name) }), err
}

func isApplicationID(name string) bool {
	id, err := api.ParseAppID(name)
	return err == nil && id.String() == name
}
