package rm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm/state"
)

var errNoSuchFile = errors.New("no such file")

// running authenticates a call that only the running attempt may make.
func (s masterService) running(ctx context.Context) (caller, *liveApp, error) {
	c, err := s.authenticate(ctx)
	if err != nil {
		return c, nil, err
	}
	var a *liveApp
	var refusal error
	err = c.leader.call(ctx, func() { a, refusal = c.application() })
	return c, a, cmp.Or(err, refusal)
}

func (s masterService) PutFile(ctx context.Context, file *platformpb.File) (*platformpb.Done, error) {
	c, a, err := s.running(ctx)
	if err = cmp.Or(err, validateFileName(file.Name)); err != nil {
		return nil, err
	}
	a.writes.RLock()
	defer a.writes.RUnlock()
	if err := state.CheckAttempt(s.server.machine.Application(c.appID), c.attempt); err != nil {
		return nil, err
	}
	if err := s.server.config.Store.Put(ctx, store.ApplicationFile(c.appID, file.Name), file.Content); err != nil {
		if ctx.Err() == nil {
			c.leader.showObstacle(a, fmt.Sprintf("waiting for the cluster store, which cannot be written: %v", err))
		}
		return nil, err
	}
	c.leader.showObstacle(a, "")
	// The lock does not hold back another leader, whose attempt may have missed the file.
	_, _, err = s.running(ctx)
	return &platformpb.Done{}, err
}

// awaitWrites returns once every PutFile that has begun is over.
func (a *liveApp) awaitWrites() {
	a.writes.Lock()
	defer a.writes.Unlock()
}

func (s masterService) GetFile(ctx context.Context, file *platformpb.FileName) (*platformpb.File, error) {
	c, a, err := s.running(ctx)
	if err = cmp.Or(err, validateFileName(file.Name)); err != nil {
		return nil, err
	}
	a.awaitWrites()
	content, err := s.server.config.Store.Get(ctx, store.ApplicationFile(c.appID, file.Name))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w: %s", errNoSuchFile, file.Name)
	}
	return &platformpb.File{Name: file.Name, Content: content}, err
}

func (s masterService) ListFiles(ctx context.Context, prefix *platformpb.FileName) (*platformpb.FileNames, error) {
	c, a, err := s.running(ctx)
	if err != nil {
		return nil, err
	}
	a.awaitWrites()
	files, err := s.server.config.Store.List(ctx, store.ApplicationFile(c.appID, ""))
	var names []string
	for _, file := range files {
		if strings.HasPrefix(file.Path, prefix.Name) {
			names = append(names, file.Path)
		}
	}
	slices.Sort(names)
	return &platformpb.FileNames{Names: names}, err
}
