package apps

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/nm"
	"github.com/weftmr/weft/rm"
)

// Logs lists the logs of an application's containers.
func (s *Service) Logs(ctx context.Context, id string) ([]api.Log, error) {
	app, err := s.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	byID, err := s.listLogs(ctx, app)
	logs := make([]api.Log, 0, len(byID))
	for logID, file := range byID {
		logs = append(logs, api.Log{ID: logID, Container: file.Container, Bytes: file.Size, Live: file.NodeURL != ""})
	}
	name := func(log api.Log) string { return strings.TrimPrefix(log.ID, log.Container) }
	slices.SortFunc(logs, func(a, b api.Log) int {
		return cmp.Or(cmp.Compare(a.Container, b.Container), cmp.Compare(name(a), name(b)))
	})
	return logs, err
}

// OpenLog reads one of an application's logs, from offset on.
func (s *Service) OpenLog(ctx context.Context, id, logID string, offset int64) (io.ReadCloser, error) {
	app, err := s.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	var byID map[string]nm.LogFile
	if last := s.lastLogs.Load(); last != nil {
		byID = *last
	}
	owner, _ := api.ParseAppID(byID[logID].Container)
	if owner.String() != app.Id {
		if byID, err = s.listLogs(ctx, app); err != nil {
			return nil, err
		}
	}
	if file, found := byID[logID]; found {
		if log, err := s.logs.Open(ctx, file, offset); !errors.Is(err, fs.ErrNotExist) {
			return log, err
		}
	}
	return nil, api.CodeNotFound.Errorf("%s has no log for %.100s: it wrote nothing, or its node was lost while it ran", id, logID)
}

// listLogs asks the nodes even about a finished application, whose uploads may be under way.
func (s *Service) listLogs(ctx context.Context, app rm.Application) (map[string]nm.LogFile, error) {
	nodes, err := s.rm.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	var urls []string
	for _, node := range nodes {
		if node.State != rm.NodeLost && node.URL != "" {
			urls = append(urls, node.URL)
		}
	}
	found, err := s.logs.List(ctx, app.Id, urls)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]nm.LogFile, len(found))
	for _, file := range found {
		byID[idOfLog(file)] = file
	}
	s.lastLogs.Store(&byID)
	return byID, nil
}

func idOfLog(file nm.LogFile) string {
	switch name := strings.TrimSuffix(file.Name, ".log"); {
	case name == "container":
		return file.Container
	case strings.HasPrefix(name, "attempt_"):
		return name
	default:
		return file.Container + "." + name
	}
}
