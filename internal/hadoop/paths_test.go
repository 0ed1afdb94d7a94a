package hadoop

import (
	"slices"
	"testing"
)

func TestLocate(t *testing.T) {
	hdfs := namespace{root: "hdfs://nn:8020", home: "/user/me/"}
	for path, want := range map[string][2]string{
		"a/b":            {"a/b", "hdfs://nn:8020/user/me/a/b"},
		".":              {".", "hdfs://nn:8020/user/me/"},
		"/a":             {"/a", "hdfs://nn:8020/a"},
		"hdfs:///a":      {"weft:///a", "hdfs://nn:8020/a"},
		"hdfs:/a":        {"weft:///a", "hdfs://nn:8020/a"},
		"hdfs://other/a": {"hdfs://other/a", "hdfs://other/a"},
		"file:///a":      {"/a", "/a"},
		"file:/a":        {"/a", "/a"},
		"s3a://b/a":      {"s3a://b/a", "s3a://b/a"},
	} {
		for i, paths := range []namespace{{}, hdfs} {
			where := paths.locate(path)
			if where.path() != want[i] || path != "." && where.spell(where.path()) != path {
				t.Errorf("in %v, %s is %+v, not %s", paths, path, where, want[i])
			}
		}
	}
}

func TestSplitList(t *testing.T) {
	if got := splitList("a,b/{c,d},e"); !slices.Equal(got, []string{"a", "b/{c,d}", "e"}) {
		t.Errorf("got %q", got)
	}
}
