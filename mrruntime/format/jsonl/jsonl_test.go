package jsonl_test

import (
	"encoding/json"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/internal/formattest"
	"github.com/weftmr/weft/mrruntime/format/jsonl"
	"github.com/weftmr/weft/mrruntime/settings"
)

type event struct {
	User string `json:"user"`
	Tags []int  `json:"tags,omitzero"`
}

func TestRoundTripAtAnySplitSize(t *testing.T) {
	formattest.Check(t, func(t *rapid.T) {
		events := rapid.SliceOfN(rapid.Make[event](), 1, 10).Draw(t, "events")
		file := formattest.File{
			Content:    formattest.WriteRows(t, jsonl.Output[event](), nil, events),
			SplitBytes: rapid.IntRange(1, 200).Draw(t, "split"),
			Conf:       settings.Conf{settings.RecordDelimiter.Key: ":"},
		}
		if got := formattest.Values(t, jsonl.Input[event](), file); !reflect.DeepEqual(got, events) {
			t.Fatalf("read %v", got)
		}
	})
}

func TestOutputIsPlain(t *testing.T) {
	if got := formattest.WriteRows(t, jsonl.Output[event](), nil, []event{{User: "<é>"}}); string(got) != "{\"user\":\"<é>\"}\n" {
		t.Errorf("wrote %q", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	file := formattest.Text("\uFEFF{\"USER\": \"a\"} \r\n\r\n  \n\uFEFF{\"other\":1,\"user\":\"b\"}")
	formattest.Expect(t, jsonl.Input[event](), file, []formattest.Record[int64, event]{{Value: event{User: "a"}}, {Key: 24, Value: event{User: "b"}}})
}

func TestMessagesNameTheCause(t *testing.T) {
	for content, phrase := range map[string]string{
		"[\n{}\n]":               "JSON array",
		`[{"user":"a"}]`:         "JSON array",
		"{\n\"user\":\"a\"\n}":   "not one whole JSON value",
		`{"user":"a"}{}`:         "not one whole JSON value",
		`{"user":1}`:             `"user" is a JSON number, but the job reads it as string`,
		`{"tags":[12.0]}`:        `"tags.0" is the JSON number 12.0, but the job reads it as int`,
		"{\"user\":\"caf\xe9\"}": "not UTF-8",
		"\xff\xfe{\x00}\x00":     "not UTF-8",
		"null":                   "not an object",
	} {
		formattest.ExpectError(t, jsonl.Input[event](), formattest.Text(content), phrase)
	}
	formattest.ExpectError(t, jsonl.Input[struct{ At time.Time }](), formattest.Text(`{"at":"2026-01-02"}`), `"2026-01-02" is not a time spelled`)
}

func TestBadLinesCanBeSkipped(t *testing.T) {
	var skipped []string
	file := formattest.Text("1\n oops\n3\n")
	file.Skip = func(record []byte, _ error) error {
		skipped = append(skipped, string(record))
		return nil
	}
	if got := formattest.Values(t, jsonl.Input[int](), file); !slices.Equal(got, []int{1, 3}) || !slices.Equal(skipped, []string{" oops"}) {
		t.Errorf("read %v and skipped %q", got, skipped)
	}
}

func TestOutputRefusesWhatItWouldChange(t *testing.T) {
	writer, err := jsonl.Output[any]().NewWriter(io.Discard, nil)
	if err != nil {
		t.Fatal(err)
	}
	const latin1 = "caf\xe9"
	for _, row := range []any{latin1, &event{User: latin1}, map[string]int{latin1: 1}, []any{1, []string{latin1}}, json.RawMessage(`"` + latin1 + `"`)} {
		if err := writer.Write(format.None{}, row); err == nil || !strings.Contains(err.Error(), `caf\xe9`) {
			t.Errorf("%q gave %v", row, err)
		}
	}
	for _, row := range []any{"\ufffd", `\ufffd`, []byte(latin1), json.RawMessage(`"\ufffd"`)} {
		if err := writer.Write(format.None{}, row); err != nil {
			t.Errorf("%q gave %v", row, err)
		}
	}
}
