package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/platformpb"
)

// claims is sorted by prefix. No two applications' claims overlap.
type claims []claim

type claim struct {
	// prefix is the path with one final slash, so that ancestors are prefixes.
	prefix      string
	application string
}

func prefixOf(path string) string { return strings.TrimSuffix(path, "/") + "/" }

func (c claims) search(prefix string) (int, bool) {
	return slices.BinarySearchFunc(c, prefix, func(held claim, prefix string) int { return cmp.Compare(held.prefix, prefix) })
}

// check refuses a path that is held, or is above or below one that is.
func (c claims) check(paths []string) error {
	for _, path := range paths {
		prefix := prefixOf(path)
		refuse := func(held claim) error {
			return fmt.Errorf("%w: %s overlaps %s, which %s is writing", ErrClaimed, path, held.prefix, held.application)
		}
		if i, _ := c.search(prefix); i < len(c) && strings.HasPrefix(c[i].prefix, prefix) {
			return refuse(c[i])
		}
		for end := range len(prefix) {
			if prefix[end] != '/' {
				continue
			}
			if i, found := c.search(prefix[:end+1]); found {
				return refuse(c[i])
			}
		}
	}
	return nil
}

func (c *claims) hold(app *platformpb.Application) {
	for _, path := range app.Spec.GetClaims() {
		if i, found := c.search(prefixOf(path)); !found {
			*c = slices.Insert(*c, i, claim{prefixOf(path), app.Id})
		}
	}
}

func (c *claims) free(app *platformpb.Application) {
	*c = slices.DeleteFunc(*c, func(held claim) bool { return held.application == app.Id })
}
