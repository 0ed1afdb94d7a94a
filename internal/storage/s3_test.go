package storage

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// These are answers that AWS documents, and that the suite's servers never give.

func answering(t *testing.T, handler http.HandlerFunc) FS {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	fsys, err := JobAccess(map[string]string{EndpointVariable: server.URL, AccessKeyVariable: "id", SecretKeyVariable: "secret"}).s3()
	if err != nil {
		t.Fatal(err)
	}
	return fsys
}

func TestAnUploadThatADeletionOvertookIsGoneForGood(t *testing.T) {
	t.Parallel()
	fsys := answering(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Method {
		case http.MethodHead:
			w.WriteHeader(http.StatusNotFound)
		case http.MethodGet:
			_, _ = io.WriteString(w, "<ListPartsResult><Part><PartNumber>1</PartNumber><Size>5</Size></Part></ListPartsResult>")
		default:
			http.Error(w, "<Error><Code>ConditionalRequestConflict</Code></Error>", http.StatusConflict)
		}
	})
	err := fsys.Publish(t.Context(), Staged{Path: "s3://bucket/out/part", Size: 5, Handle: upload{mark: "owner/x", id: "1"}.handle()})
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, which a commit would try again for ever", err)
	}
}

func TestABucketElsewhereNamesItsRegion(t *testing.T) {
	fsys := answering(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		http.Error(w, "<Error><Code>PermanentRedirect</Code></Error>", http.StatusMovedPermanently)
	})
	if _, err := fsys.Stat(t.Context(), "s3://bucket/in"); err == nil || !strings.Contains(err.Error(), "set AWS_REGION to eu-west-1") {
		t.Errorf("got %v", err)
	}
}
