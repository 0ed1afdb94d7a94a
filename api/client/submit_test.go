package client

import "testing"

func TestOneSlashAfterASchemeIsNoRelativePath(t *testing.T) {
	for given, want := range map[string]string{
		"hdfs:/user/x": "hdfs:///user/x", "weft:/x": "weft:///x", "s3a:/bucket/x": "s3a://bucket/x",
		"hdfs://prod/x": "hdfs://prod/x", "./hdfs:/x": "/here/./hdfs:/x", "noon:/x": "/here/noon:/x",
	} {
		if got := absolute("/here", given); got != want {
			t.Errorf("%s became %s, want %s", given, got, want)
		}
	}
}
