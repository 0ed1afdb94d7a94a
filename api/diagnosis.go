package api

// FindingKind names a problem that a job can have.
type FindingKind string

// The kinds of finding, in the order that they are listed.
const (
	WaitingFinding   FindingKind = "waiting"
	ErrorFinding     FindingKind = "error"
	BadNodeFinding   FindingKind = "bad-node"
	MemoryFinding    FindingKind = "memory"
	SkewFinding      FindingKind = "skew"
	StragglerFinding FindingKind = "straggler"
	SpillsFinding    FindingKind = "spills"
)

// Diagnosis says why a job is slow, stuck or failed. A healthy job has no findings.
type Diagnosis struct {
	Findings []Finding `json:"findings"`
}

// Finding is one problem.
type Finding struct {
	Kind FindingKind `json:"kind"`
	// Fatal marks the one that ended the job.
	Fatal bool   `json:"fatal,omitempty"`
	Title string `json:"title"`
	// Evidence is what was measured, in sentences.
	Evidence []string `json:"evidence"`
	// Detail is a stack, or the end of a log.
	Detail string `json:"detail,omitempty"`
	// Keys are a reducer's heaviest, and are shown only to those who may read the job's output.
	Keys []HeavyKey `json:"keys,omitempty"`
	// Advice is the setting or change that would help.
	Advice string `json:"advice"`
	// Attempt is the one to look at.
	Attempt string `json:"attempt,omitempty"`
}

// HeavyKey is a key with many records.
type HeavyKey struct {
	Key     string `json:"key"`
	Records int64  `json:"records"`
	// Share is of its reducer's records, from 0 to 1.
	Share float64 `json:"share"`
}
