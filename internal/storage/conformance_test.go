package storage_test

import (
	"cmp"
	"flag"
	"testing"

	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/storage/storagetest"
)

var root = flag.String("root", "", "an empty directory on S3 or HDFS to test, instead of a local one")

// e2e/storage runs the same tests on servers of its own.
func TestConformance(t *testing.T) {
	storagetest.Run(t, storage.OwnAccess(), cmp.Or(*root, t.TempDir()))
}
