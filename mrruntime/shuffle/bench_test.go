package shuffle

import "testing"

func BenchmarkGather(b *testing.B) {
	there := newNode(b, nil)
	var outputs []*output
	var size int64
	for index := range 8 {
		outputs = append(outputs, there.runMap(index, uint64(2*index+1), 400_000))
		size += outputs[index].extent().Length
	}
	for _, c := range []struct {
		name   string
		on     *testNode
		memory int
	}{{"in-place", there, 256 << 20}, {"to-memory", newNode(b, nil), 256 << 20}, {"to-disk", newNode(b, nil), 2 << 20}} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				reducer := newReducer(b, c.on, len(outputs))
				reducer.Sort.Memory = c.memory
				reducer.announce(outputs...)
				in, err := Gather(b.Context(), reducer.Options)
				check(b, err)
				for in.Records.Next() {
				}
				check(b, in.Records.Err())
				in.Close()
			}
		})
	}
}
