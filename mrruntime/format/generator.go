package format

// Generator is an Input that makes up its records, so that a job reading it
// needs no input paths.
type Generator interface {
	Splitter
	// Generates only marks the type.
	Generates()
}
