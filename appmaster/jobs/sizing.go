package jobs

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/rm"
)

// size is an amount of memory and CPU.
type size struct{ mb, millicores int64 }

func sizeOf(conf settings.Conf, memory settings.Setting[int], vcores settings.Setting[float64]) size {
	return size{int64(memory.Get(conf)), int64(math.Round(vcores.Get(conf) * 1000))}
}

func masterSize(conf settings.Conf) size {
	return sizeOf(conf, settings.MasterMemoryMB, settings.MasterVCores)
}

// taskSize holds either type of task, as containers are reused across both.
func taskSize(conf settings.Conf) size {
	task := sizeOf(conf, settings.MapMemoryMB, settings.MapVCores)
	if settings.Reducers.Get(conf) == 0 {
		return task
	}
	return task.max(sizeOf(conf, settings.ReduceMemoryMB, settings.ReduceVCores))
}

// uberSize is a task's size, unless a larger AppMaster was chosen.
func uberSize(conf, chosen settings.Conf) size {
	master := masterSize(conf)
	if !settings.MasterMemoryMB.IsSet(chosen) {
		master.mb = 0
	}
	return taskSize(conf).max(master)
}

func (s size) max(o size) size   { return size{max(s.mb, o.mb), max(s.millicores, o.millicores)} }
func (s size) minus(o size) size { return size{s.mb - o.mb, s.millicores - o.millicores} }
func (s size) vcores() string    { return strconv.FormatFloat(float64(s.millicores)/1000, 'f', -1, 64) }

func (s size) proto() *platformpb.Resources {
	return &platformpb.Resources{MemoryMb: s.mb, Millicores: s.millicores}
}

// assumedNode sizes the AppMaster of a job that arrives before any node. It is
// small, so that the job is admitted to whatever joins.
var assumedNode = size{mb: 1024, millicores: 2000}

// defaultSizes lets every node run an AppMaster and a task on each core, as far
// as its memory allows. chosen holds the site's and the job's own settings.
func defaultSizes(nodes []size, chosen settings.Conf) settings.Conf {
	if len(nodes) == 0 {
		nodes = []size{assumedNode}
	}
	master := masterSize(chosen)
	if !settings.MasterMemoryMB.IsSet(chosen) {
		for _, node := range nodes {
			master.mb = min(master.mb, max(node.mb/4, jobspec.SmallestContainerMB))
		}
	}
	task := size{math.MaxInt64, taskSize(nil).millicores}
	for _, node := range nodes {
		task.mb = min(task.mb, jobspec.TaskMemoryMB(node.mb-master.mb, node.millicores))
	}
	room := largest(nodes).minus(master)
	task = size{min(task.mb, room.mb), min(task.millicores, room.millicores)}.max(size{jobspec.SmallestContainerMB, 10})

	defaults := settings.Conf{
		settings.MasterMemoryMB.Key: strconv.FormatInt(master.mb, 10),
		settings.MapMemoryMB.Key:    strconv.FormatInt(task.mb, 10),
		settings.ReduceMemoryMB.Key: strconv.FormatInt(task.mb, 10),
	}
	if task.millicores < taskSize(nil).millicores {
		defaults[settings.MapVCores.Key] = task.vcores()
		defaults[settings.ReduceVCores.Key] = task.vcores()
	}
	return defaults
}

func largest(nodes []size) size {
	return slices.MaxFunc(nodes, func(a, b size) int {
		return cmp.Or(cmp.Compare(a.mb, b.mb), cmp.Compare(a.millicores, b.millicores))
	})
}

// capacities leaves out the nodes that will take no more work, or lack the labels.
func capacities(nodes []rm.Node, labels string) (sizes []size) {
	for _, node := range nodes {
		if node.State != rm.NodeLost && node.State != rm.NodeDraining && node.Capacity.GetMemoryMb() > 0 && api.Selector(labels).Matches(node.Labels) {
			sizes = append(sizes, size{node.Capacity.MemoryMb, node.Capacity.Millicores})
		}
	}
	return sizes
}

// isTiny reports whether a job may run in its AppMaster's container.
func isTiny(conf settings.Conf, inputBytes int64) bool {
	maps := int64(1) // small files are packed
	if splitBytes := int64(settings.SplitMaxSize.Get(conf)); splitBytes != settings.Automatic && inputBytes > 0 {
		maps = (inputBytes-1)/splitBytes + 1
	}
	return settings.Uber.Get(conf) &&
		inputBytes <= int64(settings.UberMaxBytes.Get(conf)) &&
		maps <= int64(settings.UberMaxMaps.Get(conf)) &&
		settings.Reducers.Get(conf) <= settings.UberMaxReducers.Get(conf)
}
