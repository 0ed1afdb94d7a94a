package main

import "slices"

func (b *bench) workloads() []workload {
	return slices.Concat(
		b.peerWorkloads(),
		b.streamingWorkloads(),
		b.storageWorkloads(),
		b.scaleWorkloads(),
		b.shapeWorkloads(),
		b.formatWorkloads(),
		b.faultWorkloads(),
		b.userWorkloads(),
		b.pageWorkloads(),
	)
}
