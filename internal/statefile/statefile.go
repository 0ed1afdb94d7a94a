// Package statefile keeps small values in JSON files that carry a format
// version and are replaced whole.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// ErrDamaged means that a file is not what Write left, as after a power cut.
var ErrDamaged = errors.New("the file is damaged")

// ErrVersion means that another release of Weft wrote a file.
var ErrVersion = errors.New("unknown format version")

type envelope[T any] struct {
	Version int `json:"version"`
	Value   T   `json:"value"`
}

// Write survives the death of any process, but not a power cut.
func Write(path string, version int, value any) error {
	return write(path, version, value, func(string) error { return nil })
}

// WriteDurably also survives a power cut.
func WriteDurably(path string, version int, value any) error {
	return write(path, version, value, syncPath)
}

func write(path string, version int, value any, sync func(string) error) error {
	content, err := json.Marshal(envelope[any]{version, value})
	if err != nil {
		return err
	}
	draft := path + ".draft"
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	if err := sync(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return sync(filepath.Dir(path))
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Read fills value from a file of the given version.
func Read(path string, version int, value any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var stored envelope[json.RawMessage]
	if err := json.Unmarshal(content, &stored); err != nil {
		return fmt.Errorf("%s: %w: %w", path, ErrDamaged, err)
	}
	if stored.Version != version {
		return fmt.Errorf("%s: %w %d: this weft reads version %d", path, ErrVersion, stored.Version, version)
	}
	if err := json.Unmarshal(stored.Value, value); err != nil {
		return fmt.Errorf("%s: %w: %w", path, ErrDamaged, err)
	}
	return nil
}
