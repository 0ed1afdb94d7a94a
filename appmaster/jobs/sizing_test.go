package jobs

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/mrruntime/settings"
)

func TestDefaultSizes(t *testing.T) {
	for name, test := range map[string]struct {
		nodes        []size
		chosen       settings.Conf
		master, task size
	}{
		"large":            {[]size{{65536, 8000}}, nil, size{512, 100}, size{2048, 900}},
		"small":            {[]size{{1024, 2000}}, nil, size{256, 100}, size{384, 900}},
		"mixed":            {[]size{{65536, 8000}, {4608, 4000}}, nil, size{512, 100}, size{1024, 900}},
		"too many cores":   {[]size{{2048, 64000}}, nil, size{512, 100}, size{256, 900}},
		"half a core":      {[]size{{300, 500}}, nil, size{128, 100}, size{172, 400}},
		"none yet":         {nil, nil, size{256, 100}, size{384, 900}},
		"larger AppMaster": {[]size{{4096, 2000}}, settings.Conf{settings.MasterMemoryMB.Key: "2048"}, size{2048, 100}, size{1024, 900}},
	} {
		conf := defaultSizes(test.nodes, test.chosen)
		if master, task := masterSize(conf), taskSize(conf); master != test.master || task != test.task {
			t.Errorf("%s: AppMaster %v and task %v, want %v and %v", name, master, task, test.master, test.task)
		}
	}
}

func TestDefaultsFitAnyNodeThatHoldsTwoContainers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		node := size{rapid.Int64Range(256, 1<<20).Draw(t, "mb"), rapid.Int64Range(110, 256_000).Draw(t, "millicores")}
		conf := defaultSizes([]size{node}, nil)
		if err := conf.Check(); err != nil {
			t.Fatal(err)
		}
		room, task := node.minus(masterSize(conf)), taskSize(conf)
		want := max(1, min(node.millicores/1000, room.mb/jobspec.SmallestUsefulTaskMB))
		if tasks := min(room.mb/task.mb, room.millicores/task.millicores); tasks < want {
			t.Fatalf("%d tasks of %v fit in %v, want %d", tasks, task, room, want)
		}
	})
}

func TestIsTiny(t *testing.T) {
	for _, test := range []struct {
		conf  settings.Conf
		bytes int64
		want  bool
	}{
		{nil, 8 << 20, true},
		{nil, 8<<20 + 1, false},
		{settings.Conf{settings.Uber.Key: "false"}, 1, false},
		{settings.Conf{settings.Reducers.Key: "auto"}, 1, true},
		{settings.Conf{settings.Reducers.Key: "2"}, 1, false},
		{settings.Conf{settings.SplitMaxSize.Key: "10"}, 90, true},
		{settings.Conf{settings.SplitMaxSize.Key: "10"}, 91, false},
	} {
		if got := isTiny(test.conf, test.bytes); got != test.want {
			t.Errorf("%d bytes with %v: got %v", test.bytes, test.conf, got)
		}
	}
}
