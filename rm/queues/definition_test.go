package queues

import (
	"reflect"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "queues:\n  - name: etl\n    guaranteePercent: 12.5\n    policy: fifo\n    grace: 1m30s\n"
	want := api.QueueDefinition{Name: "etl", GuaranteePercent: 12.5, Policy: "fifo", Grace: "1m30s"}
	for _, content := range []string{
		plain,
		"\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"---\n# the teams\n" + plain + "---\n",
		`{"queues": [{"name": "root.etl", "guaranteePercent": 12.5, "policy": "FIFO", "grace": "90s"}]}`,
	} {
		if tree, err := read(strings.NewReader(content)); err != nil || len(tree) != 1 || !reflect.DeepEqual(Describe(tree[0]), want) {
			t.Errorf("%q gives %v and %v", content, tree, err)
		}
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                                    "defines no queue",
		"queues: [{name: a}]\n---\nqueues: 1": "more than one YAML document",
		strings.Repeat("#", MaxChangeBytes+1): "may take up to",

		"queues: [{name: a, guarantee: 5}]":                           "field guarantee not found; a queue has name, guaranteePercent",
		"queues: [{name: a, guaranteePercent: 5%}]":                   "line 1",
		"queues: [{name: a, guaranteePercent: .nan}]":                 "must be from 0 to 100",
		"queues: [{name: a, grace: 30}]":                              `such as "30s"`,
		"queues: [{name: a, policy: drf}]":                            "fair or fifo",
		"queues: [{policy: fair}]":                                    "needs a name",
		"queues: [{name: a b}]":                                       "not a queue's name",
		"queues: [{name: root}]":                                      "whole cluster",
		"queues: [{name: a}, {name: root.a}]":                         "defined twice",
		"queues: [{name: a.b}]":                                       "no parent",
		"queues: [{name: a, guaranteePercent: 6, maximumPercent: 5}]": "over its maximum of 5%",
		"queues: [{name: a}, {name: a.b, guaranteePercent: 1}]":       "a itself only 0%",
	} {
		if _, err := read(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.70q gives %v, want %q", content, err, want)
		}
	}
}
