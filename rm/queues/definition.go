package queues

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

// Define converts what operators say of queues. Tree.Change checks the rest.
func Define(definitions ...api.QueueDefinition) ([]*platformpb.Queue, error) {
	list := make([]*platformpb.Queue, len(definitions))
	for i, d := range definitions {
		policy, known := platformpb.Queue_Policy_value[strings.ToUpper(cmp.Or(d.Policy, "fair"))]
		if !known {
			return nil, invalid("the policy of queue %.100q is %.100q, and must be fair or fifo", d.Name, d.Policy)
		}
		grace, err := time.ParseDuration(d.Grace)
		if d.Grace != "" && (err != nil || grace < time.Millisecond) {
			return nil, invalid(`the grace period of queue %.100q is %.100q, and must be a duration of 1ms or more, such as "30s"`, d.Name, d.Grace)
		}
		list[i] = &platformpb.Queue{
			Name:             d.Name,
			GuaranteePercent: d.GuaranteePercent, MaximumPercent: d.MaximumPercent, UserLimitPercent: d.UserLimitPercent,
			Policy: platformpb.Queue_Policy(policy), GraceMs: grace.Milliseconds(),
			Admins: d.Admins, Submitters: d.Submitters, Viewers: d.Viewers,
		}
	}
	return list, nil
}

// Describe undoes Define, and so leaves out the secrets.
func Describe(q *platformpb.Queue) api.QueueDefinition {
	d := api.QueueDefinition{
		Name:             q.Name,
		GuaranteePercent: q.GuaranteePercent, MaximumPercent: q.MaximumPercent, UserLimitPercent: q.UserLimitPercent,
		Policy: strings.ToLower(q.Policy.String()),
		Admins: q.Admins, Submitters: q.Submitters, Viewers: q.Viewers,
	}
	if q.GraceMs > 0 {
		d.Grace = (time.Duration(q.GraceMs) * time.Millisecond).String()
	}
	return d
}

const queueFields = "name, guaranteePercent, maximumPercent, userLimitPercent, policy, grace, admins, submitters and viewers"

// ReadFile returns the valid tree that a YAML or JSON file defines.
func ReadFile(path string) (Tree, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tree, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tree, nil
}

func read(file io.Reader) (Tree, error) {
	content, err := io.ReadAll(io.LimitReader(file, MaxChangeBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > MaxChangeBytes {
		return nil, fmt.Errorf("a file of queues may take up to %d bytes", MaxChangeBytes)
	}
	var document api.QueueTree
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.New(strings.ReplaceAll(err.Error(), " in type api.QueueDefinition", "; a queue has "+queueFields))
	}
	if len(document.Queues) == 0 {
		return nil, errors.New(`it defines no queue: list them under "queues:"`)
	}
	var more any
	if err := decoder.Decode(&more); more != nil || (err != nil && !errors.Is(err, io.EOF)) {
		return nil, cmp.Or(err, errors.New("it holds more than one YAML document"))
	}
	list, err := Define(document.Queues...)
	if err != nil {
		return nil, err
	}
	return Tree(nil).Change(list, nil)
}
