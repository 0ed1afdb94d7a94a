package taskhost

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
)

// The artifacts that every container of a job has, besides the side files.
const (
	SpecFile    = "job.json"
	ProgramFile = ".weft-job"
)

const masterVariable = "WEFT_APPMASTER"

// Job is the job that the current container belongs to.
type Job struct {
	Spec       *mrpb.JobSpec
	specSHA256 string
}

// ReadJob reads SpecFile in the working directory.
func ReadJob() (*Job, error) {
	content, err := os.ReadFile(SpecFile)
	if err != nil {
		return nil, err
	}
	spec := new(mrpb.JobSpec)
	if err := protojson.Unmarshal(content, spec); err != nil {
		return nil, fmt.Errorf("%s: %w", SpecFile, err)
	}
	digest := sha256.Sum256(content)
	return &Job{Spec: spec, specSHA256: hex.EncodeToString(digest[:])}, nil
}

// LaunchSpec starts a task host that works for the AppMaster at masterAddress.
func (j *Job) LaunchSpec(masterAddress string) *platformpb.LaunchSpec {
	artifacts := append(slices.Clone(j.Spec.Files), &platformpb.Artifact{Name: SpecFile, Sha256: j.specSHA256})
	if j.Spec.ProgramSha256 != "" {
		artifacts = append(artifacts, &platformpb.Artifact{Name: ProgramFile, Sha256: j.Spec.ProgramSha256, Executable: true})
	}
	return &platformpb.LaunchSpec{
		Command:   []string{"weft", "taskhost"},
		Env:       map[string]string{masterVariable: masterAddress},
		Artifacts: artifacts,
	}
}
