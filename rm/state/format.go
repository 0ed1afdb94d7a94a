package state

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/statepb"
)

// Version is that of entries, snapshots, backups and history records.
const Version = 1

// Decode reads a stored message, which what names in errors.
func Decode(what string, data []byte, message proto.Message) error {
	var header statepb.Versioned
	err := proto.Unmarshal(data, &header)
	if err == nil && header.Version != Version {
		return fmt.Errorf("%s has format version %d, and this weft reads version %d", what, header.Version, Version)
	}
	if err == nil {
		err = proto.Unmarshal(data, message)
	}
	if err != nil {
		return fmt.Errorf("%s is corrupt: %w", what, err)
	}
	return nil
}
