// Package jobspec makes a JobSpec from a submission, and carries it to the
// job's containers. It knows nothing of any cluster.
package jobspec

import (
	"fmt"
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

const formatVersion = 1

// Encode returns the content of SpecFile.
func Encode(spec *mrpb.JobSpec) ([]byte, error) {
	return protojson.MarshalOptions{Indent: "  "}.Marshal(spec)
}

// Decode reads the content of SpecFile.
func Decode(content []byte) (*mrpb.JobSpec, error) {
	spec := new(mrpb.JobSpec)
	if err := (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(content, spec); err != nil {
		return nil, fmt.Errorf("%s: %w", SpecFile, err)
	}
	if spec.FormatVersion != formatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this weft reads version %d", SpecFile, spec.FormatVersion, formatVersion)
	}
	return spec, nil
}

// Artifacts lists a container's files, given the hash of the encoded spec.
func Artifacts(spec *mrpb.JobSpec, specSHA256 string) []*platformpb.Artifact {
	artifacts := append(slices.Clone(spec.Files), &platformpb.Artifact{Name: SpecFile, Sha256: specSHA256})
	if spec.ProgramSha256 != "" {
		artifacts = append(artifacts, &platformpb.Artifact{Name: ProgramFile, Sha256: spec.ProgramSha256, Executable: true})
	}
	return artifacts
}
