package jsonl

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"time"
	"unicode/utf8"

	quick "github.com/goccy/go-json"

	"github.com/weftmr/weft/mrruntime/format"
)

type inner struct{ X int8 }

type everything struct {
	A int64
	B uint64
	C float64
	D string
	E []int32
	F map[string]any
	G *inner
	H *[]*inner `json:",omitempty"`
	I []byte
	J [2]float32
	K map[int]*inner `json:",omitzero"`
	L bool
	N json.Number
	R json.RawMessage
	T time.Time
	É string
	Q int `json:"q,string"`
	inner
}

func FuzzLinesMapAsByEncodingJSON(f *testing.F) {
	for _, line := range []string{
		`{"h":[null,{"x":1}],"j":[1e-7,2,3],"k":{"-1":{}},"l":true}`, `{"a":9223372036854775808}`, `{"d":"<\u2028\n"}`,
		`{"a":25000000000000000000}`, `{"b":30000000000000000000}`, `{"a":1.0}`, `{"a":01}`, `{"x":200}`, `{"x":-128}`, `{"c":1e999}`,
		`{"é":"x"}`, `{"d":"\ud800x"}`, `{"A":1,"a":2}`, `{"\u0061":3}`, `{"_a":3}`, `{"q":"12"}`, `{"n":1.50}`, `{"n":"7"}`, `{"r":[1, 2]}`,
		`{"t":"2020-01-01T1:00:00Z"}`, `{"i":"AQI="}`, `{"a":1}x`, `{"z":[1,}`, `{"e":null,"g":{"x":null}}`, `{"f":{"a":[1,2.5,"x",null]}}`,
	} {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		if len(line) == 0 || !utf8.Valid(line) || string(line) == "null" {
			t.Skip("refused before it is decoded")
		}
		var got, want everything
		wantErr := json.Unmarshal(line, &want)
		if err := parse(line, &got); (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v and %v, want %+v and %v", line, got, err, want, wantErr)
		}
		var written, wanted bytes.Buffer
		encoder := json.NewEncoder(&wanted)
		encoder.SetEscapeHTML(false)
		quickly := quick.NewEncoder(&written)
		quickly.SetEscapeHTML(false)
		err, wantErr := quickly.Encode(&want), encoder.Encode(want)
		if (err == nil) != (wantErr == nil) || written.String() != wanted.String() {
			t.Errorf("%+v is written as %s with %v, want %s with %v", want, &written, err, &wanted, wantErr)
		}
	})
}

func expectLine[Row any](t *testing.T, row Row, want string) {
	t.Helper()
	var line bytes.Buffer
	writer, _ := Output[Row]().NewWriter(&line, nil)
	if err := writer.Write(format.None{}, row); err != nil || line.String() != want+"\n" {
		t.Errorf("%T is written as %s with %v, want %s", row, &line, err, want)
	}
}

type cents struct{ n int }

func (c *cents) MarshalJSON() ([]byte, error) { return json.Marshal(c.n) }

func TestPointersToPointersAreFollowed(t *testing.T) {
	type priced struct{ Price **cents }
	price := &cents{150}
	expectLine(t, price, `150`)
	expectLine(t, priced{&price}, `{"Price":150}`)
	expectLine(t, []any{priced{&price}}, `[{"Price":150}]`)
}
