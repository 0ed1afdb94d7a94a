package api

// Headers of a submission.
const (
	// KeyHeader attaches to the user's running or succeeded job with the same key.
	KeyHeader = "Idempotency-Key"
	// RequestIDHeader marks the retries of one submission. With the same key
	// they attach to its job even if that has failed meanwhile.
	RequestIDHeader = "Weft-Request-Id"
)

// Submission asks for a job. Paths are absolute, or start with weft:///, s3:// or hdfs://.
type Submission struct {
	// Job names a built-in job. Program is instead the SHA-256 of an uploaded job binary.
	Job     string `json:"job,omitempty"`
	Program string `json:"program,omitempty"`
	// Inputs are files, directories or globs. They come before NamedInputs.
	Inputs      []string `json:"inputs,omitempty"`
	NamedInputs []Input  `json:"namedInputs,omitempty"`
	Output      string   `json:"output"`
	Overwrite   bool     `json:"overwrite,omitempty"`
	// Mapper, Combiner and Reducer are the commands of the job "streaming".
	Mapper   string `json:"mapper,omitempty"`
	Combiner string `json:"combiner,omitempty"`
	Reducer  string `json:"reducer,omitempty"`
	// Reducers sets mapreduce.job.reduces.
	Reducers *int              `json:"reducers,omitempty"`
	Conf     map[string]string `json:"conf,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	// Secrets are variables like Env, which are stored only encrypted and never shown.
	Secrets map[string]string `json:"secrets,omitempty"`
	Files   []File            `json:"files,omitempty"`
	// Archives are zip or tar files, each unpacked into a directory.
	Archives []File `json:"archives,omitempty"`
	Name     string `json:"name,omitempty"`
	Queue    string `json:"queue,omitempty"`
	// Timeout is a duration such as "90s" or "2h", counted from submission.
	Timeout string `json:"timeout,omitempty"`
	// Resume is the ID of a failed pipeline whose finished steps are not run again.
	Resume string `json:"resume,omitempty"`
}

// Paths lists the inputs and then the output.
func (s *Submission) Paths() []string {
	paths := append([]string{}, s.Inputs...)
	for _, input := range s.NamedInputs {
		paths = append(paths, input.Path)
	}
	return append(paths, s.Output)
}

// Input is a path, and the name that picks its mapper in a job that has several.
type Input struct {
	Name string `json:"name,omitempty"`
	Path string `json:"path"`
}

// File places an uploaded artifact in every task's working directory.
type File struct {
	Name       string `json:"name"`
	SHA256     string `json:"sha256"`
	Executable bool   `json:"executable,omitempty"`
}
