// Package treelist lets a walk of a directory tree stay in order on one
// goroutine, and yet not wait a round trip for each directory.
package treelist

import "context"

// maxAhead is how many of a directory's later siblings are listed with it.
const maxAhead = 32

// Lister lists the directories that are likely to be wanted next. It looks no
// further ahead than the walk has come, so a short walk wastes little.
type Lister[Entry any] struct {
	ctx    context.Context
	cancel context.CancelFunc
	list   func(ctx context.Context, dir string) ([]Entry, error)
	subdir func(Entry) (path string, likely bool)

	asked int
	// later holds the siblings that follow each directory.
	later   map[string][]string
	started map[string]chan listing[Entry]
}

type listing[Entry any] struct {
	entries []Entry
	err     error
}

// New calls list from several goroutines. subdir picks out the entries that the
// walk may enter. The Lister must be closed.
func New[Entry any](ctx context.Context, list func(context.Context, string) ([]Entry, error), subdir func(Entry) (string, bool)) *Lister[Entry] {
	l := &Lister[Entry]{list: list, subdir: subdir, later: map[string][]string{}, started: map[string]chan listing[Entry]{}}
	l.ctx, l.cancel = context.WithCancel(ctx)
	return l
}

// List returns any directory's entries. An error in one that is never asked for goes unseen.
func (l *Lister[Entry]) List(dir string) ([]Entry, error) {
	l.start(dir)
	siblings := l.later[dir]
	for _, sibling := range siblings[:min(len(siblings), l.asked, maxAhead)] {
		l.start(sibling)
	}
	listed := <-l.started[dir]
	delete(l.started, dir)
	delete(l.later, dir)
	l.asked++

	var subdirs []string
	for _, entry := range listed.entries {
		if path, likely := l.subdir(entry); likely {
			subdirs = append(subdirs, path)
		}
	}
	for i, path := range subdirs {
		l.later[path] = subdirs[i+1:]
	}
	return listed.entries, listed.err
}

func (l *Lister[Entry]) start(dir string) {
	if l.started[dir] != nil {
		return
	}
	done := make(chan listing[Entry], 1)
	l.started[dir] = done
	go func() {
		entries, err := l.list(l.ctx, dir)
		done <- listing[Entry]{entries, err}
	}()
}

// Close cancels the listings that were not asked for.
func (l *Lister[Entry]) Close() { l.cancel() }
