package storage_test

import (
	"testing"

	"github.com/weftmr/weft/internal/storage/storagetest"
)

// e2e/storage runs the same tests on S3 and HDFS.
func TestLocalConforms(t *testing.T) { storagetest.Run(t, t.TempDir()) }
