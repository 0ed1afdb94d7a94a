package nm

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/weftmr/weft/internal/statefile"
)

const entryFile = "entry.json"

// cache keeps artifacts for containers to share.
//
// Entries are read-only, but root ignores that and an owner can undo it. So an
// entry is checked whenever it passes to another application, and fetched
// afresh if it has changed.
type cache struct {
	dir   string
	limit int64
	fetch fetchFunc
	log   *slog.Logger

	// A fetch serves all who wait for it, so it runs under the cache's context.
	ctx     context.Context
	cancel  context.CancelFunc
	fetches sync.WaitGroup

	mu      sync.Mutex
	entries []*cacheEntry
	// current holds the entries to hand out. Others go when their last user does.
	current map[cacheKey]*cacheEntry
}

// fetchFunc puts an artifact at path, and may leave scratch files beside it.
type fetchFunc func(ctx context.Context, key cacheKey, path string) error

type cacheEntry struct {
	dir string
	key cacheKey
	// fetched is closed once seal or err is set.
	fetched chan struct{}
	seal    seal
	err     error

	// The cache's mutex guards the rest. A fetch counts as a user.
	users           int
	lastUsed        time.Time
	lastApplication string
}

// entryRecord is written last, so a directory without one is an unfinished fetch.
type entryRecord struct {
	Key  cacheKey
	Seal seal
}

func (e *cacheEntry) name() string    { return filepath.Base(e.dir) }
func (e *cacheEntry) content() string { return filepath.Join(e.dir, "content") }

func openCache(dir string, limit int64, fetch fetchFunc, log *slog.Logger) (*cache, error) {
	names, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	c := &cache{dir: dir, limit: limit, fetch: fetch, log: log, current: map[cacheKey]*cacheEntry{}}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	for _, name := range names {
		entry := &cacheEntry{dir: filepath.Join(dir, name.Name()), fetched: make(chan struct{})}
		var record entryRecord
		info, err := name.Info()
		if errors.Join(err, statefile.Read(filepath.Join(entry.dir, entryFile), formatVersion, &record)) != nil {
			remove(log, entry.dir)
			continue
		}
		entry.key, entry.seal, entry.lastUsed = record.Key, record.Seal, info.ModTime()
		close(entry.fetched)
		c.entries = append(c.entries, entry)
		c.current[entry.key] = entry
	}
	return c, nil
}

func (c *cache) close() {
	c.cancel()
	c.fetches.Wait()
}

// acquire returns an artifact that stays until it is released.
func (c *cache) acquire(ctx context.Context, key cacheKey, application string) (*cacheEntry, error) {
	for {
		entry, trusted := c.use(key, application)
		select {
		case <-entry.fetched:
		case <-ctx.Done():
			c.release(entry)
			return nil, ctx.Err()
		}
		if entry.err != nil {
			c.release(entry)
			return nil, entry.err
		}
		if trusted || entry.seal.intact(entry.content()) {
			c.mu.Lock()
			entry.lastApplication = application
			c.mu.Unlock()
			return entry, nil
		}
		c.log.Warn("a cached artifact was changed and will be fetched again", "sha256", key.SHA256)
		c.retire(entry)
		c.release(entry)
	}
}

// use counts one more user of an entry, starting its fetch if there is none.
func (c *cache) use(key cacheKey, application string) (entry *cacheEntry, trusted bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry = c.current[key]; entry == nil {
		entry = &cacheEntry{dir: filepath.Join(c.dir, rand.Text()), key: key, fetched: make(chan struct{}), users: 1, lastApplication: application}
		c.entries = append(c.entries, entry)
		c.current[key] = entry
		c.fetches.Go(func() {
			if entry.err = c.fill(entry); entry.err != nil {
				c.retire(entry)
			}
			c.release(entry)
			close(entry.fetched)
		})
	}
	entry.users++
	return entry, entry.lastApplication == application
}

func (c *cache) fill(entry *cacheEntry) (err error) {
	if err := os.Mkdir(entry.dir, 0o700); err != nil {
		return err
	}
	if err := c.fetch(c.ctx, entry.key, entry.content()); err != nil {
		return err
	}
	if entry.seal, err = sealContent(entry.content()); err != nil {
		return err
	}
	return statefile.Write(filepath.Join(entry.dir, entryFile), formatVersion, entryRecord{entry.key, entry.seal})
}

// pin acquires the entries that an adopted container is using.
func (c *cache) pin(names []string) (pinned []*cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.entries {
		if slices.Contains(names, entry.name()) {
			entry.users++
			pinned = append(pinned, entry)
		}
	}
	return pinned
}

func (c *cache) retire(entry *cacheEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current[entry.key] == entry {
		delete(c.current, entry.key)
	}
}

func (c *cache) release(entries ...*cacheEntry) {
	c.mu.Lock()
	for _, entry := range entries {
		entry.users--
		entry.lastUsed = time.Now()
	}
	c.mu.Unlock()
	c.shrink(c.limit)
}

// shrink removes unused entries, the least recently used first, until those
// left fit the limit.
func (c *cache) shrink(limit int64) {
	var evicted []*cacheEntry
	var kept int64
	c.mu.Lock()
	slices.SortFunc(c.entries, func(a, b *cacheEntry) int { return b.lastUsed.Compare(a.lastUsed) })
	c.entries = slices.DeleteFunc(c.entries, func(entry *cacheEntry) bool {
		if entry.users > 0 {
			return false
		}
		if c.current[entry.key] == entry {
			if kept += entry.seal.Bytes; kept <= limit {
				return false
			}
			delete(c.current, entry.key)
		}
		evicted = append(evicted, entry)
		return true
	})
	c.mu.Unlock()
	for _, entry := range evicted {
		remove(c.log, entry.dir)
	}
}
