package taskhost

import (
	"crypto/sha256"
	"encoding/hex"
	"os"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/jobspec"
)

const masterVariable = "WEFT_APPMASTER"

// Job is the job that the current container belongs to.
type Job struct {
	Spec       *mrpb.JobSpec
	specSHA256 string
}

// ReadJob reads the spec in the working directory.
func ReadJob() (*Job, error) {
	content, err := os.ReadFile(jobspec.SpecFile)
	if err != nil {
		return nil, err
	}
	spec, err := jobspec.Decode(content)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(content)
	return &Job{Spec: spec, specSHA256: hex.EncodeToString(digest[:])}, nil
}

// LaunchSpec starts a task host that works for the AppMaster at masterAddress.
func (j *Job) LaunchSpec(masterAddress string) *platformpb.LaunchSpec {
	return &platformpb.LaunchSpec{
		Command:   []string{"weft", "taskhost"},
		Env:       map[string]string{masterVariable: masterAddress},
		Artifacts: jobspec.Artifacts(j.Spec, j.specSHA256),
	}
}
