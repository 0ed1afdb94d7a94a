package codec

import (
	"bytes"
	"cmp"
	"flag"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	m.Run()
}

func coder[T any](t rapid.TB, scheme func() (Scheme[T], error)) *Coder[T] {
	s, err := scheme()
	if err != nil {
		t.Fatal(err)
	}
	return s.NewCoder(func(err error) { t.Fatal(err) })
}

type inner struct {
	Text string `mr:"desc"`
	Byte uint8
}

type key struct {
	Name   string
	Small  int8 `mr:"desc"`
	Tags   []string
	Nested inner `mr:"desc"`
	Score  float64
	id     int64
}

func compareKeys(a, b key) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.Small, a.Small), slices.Compare(a.Tags, b.Tags),
		cmp.Compare(a.Nested.Text, b.Nested.Text), cmp.Compare(b.Nested.Byte, a.Nested.Byte),
		cmp.Compare(a.Score, b.Score), cmp.Compare(a.id, b.id))
}

var anyText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]byte{0, 1, 'a', 0xfe, 0xff}), 0, 3),
	func(b []byte) string { return string(b) })

// redraw draws the fields from an index on, so that late fields get to decide.
func redraw(t *rapid.T, k key, from int) key {
	draws := []func(){
		func() { k.Name = anyText.Draw(t, "name") },
		func() { k.Small = rapid.Int8().Draw(t, "small") },
		func() { k.Tags = rapid.SliceOfN(anyText, 0, 2).Draw(t, "tags") },
		func() { k.Nested.Text = anyText.Draw(t, "text") },
		func() { k.Nested.Byte = rapid.Uint8().Draw(t, "byte") },
		func() {
			odd := rapid.SampledFrom([]float64{math.NaN(), math.Inf(-1), math.Inf(1), 0, math.Copysign(0, -1)})
			k.Score = rapid.OneOf(rapid.Float64(), odd).Draw(t, "score")
		},
		func() { k.id = rapid.Int64().Draw(t, "id") },
	}
	for _, draw := range draws[from:] {
		draw()
	}
	return k
}

func TestByteOrderIsKeyOrder(t *testing.T) {
	c := coder(t, Key[key])
	prefix, err := c.Prefix([]string{"Name", "Small", "Tags"})
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		a := redraw(t, key{}, 0)
		b := redraw(t, a, rapid.IntRange(0, 7).Draw(t, "from"))
		x, y := bytes.Clone(c.Encode(a)), bytes.Clone(c.Encode(b))
		if got, want := bytes.Compare(x, y), compareKeys(a, b); got != want {
			t.Fatalf("bytes compare as %d and keys as %d", got, want)
		}
		if back := c.Decode(x); compareKeys(back, a) != 0 {
			t.Fatalf("decoded %+v", back)
		}
		sameGroup := a.Name == b.Name && a.Small == b.Small && slices.Equal(a.Tags, b.Tags)
		if bytes.HasPrefix(y, prefix.Of(x)) != sameGroup {
			t.Fatalf("the prefix disagrees with the fields, which are equal: %v", sameGroup)
		}
	})
}

type stamped struct {
	time.Time
	Note string
}

type everything struct {
	Flag    bool
	Data    []byte
	Array   [2]int16
	Counts  map[string]uint32
	Next    *inner
	Missing *inner
	Ratio   float32
	Address netip.Addr
	Stamped stamped
	Cache   func() `mr:"-"`
	hidden  int
}

func TestEveryKindSurvivesAsKeyAndValue(t *testing.T) {
	want := everything{
		Flag: true, Data: []byte{0, 1}, Array: [2]int16{-3, 4}, Counts: map[string]uint32{"a": 1, "b": 2, "c": 3},
		Next: &inner{"x", 9}, Ratio: -0.5, Address: netip.MustParseAddr("2001:db8::1"),
		Stamped: stamped{time.Date(1969, 7, 20, 20, 17, 0, 5, time.UTC), "kept"}, hidden: -7,
	}
	for _, c := range []*Coder[everything]{coder(t, Key[everything]), coder(t, Value[everything])} {
		encoded := bytes.Clone(c.Encode(want))
		if !bytes.Equal(c.Encode(want), encoded) {
			t.Error("the same value gave other bytes")
		}
		for cut := range encoded {
			failed := false
			c.NewCoder(func(error) { failed = true }).Decode(encoded[:cut])
			if !failed {
				t.Errorf("the first %d bytes decoded without an error", cut)
			}
		}
		got := c.Decode(encoded)
		c.Decode(c.Encode(everything{}))
		clear(encoded)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	}
}

func TestValuesKeepNilApartFromEmpty(t *testing.T) {
	type lists struct {
		Bytes []byte
		Ints  []int
		Map   map[int]int
	}
	c := coder(t, Value[lists])
	for _, want := range []lists{{}, {[]byte{}, []int{}, map[int]int{}}} {
		if got := c.Decode(c.Encode(want)); !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestTimes(t *testing.T) {
	noon := time.Date(2026, 1, 2, 12, 0, 0, 0, time.FixedZone("", 5*3600+1800))
	keys, values := coder(t, Key[time.Time]), coder(t, Value[time.Time])
	if !bytes.Equal(bytes.Clone(keys.Encode(noon)), keys.Encode(noon.UTC())) {
		t.Error("one instant gave two keys")
	}
	if got := values.Decode(values.Encode(noon)).Format(time.RFC3339); got != "2026-01-02T12:00:00+05:30" {
		t.Errorf("the value came back as %s", got)
	}
}

func hash[T any](t *testing.T, key T) int32 {
	c := coder(t, Key[T])
	return c.Hash()(c.Encode(key))
}

func TestHashesAreHadoops(t *testing.T) {
	got := []int32{
		hash(t, ""), hash(t, "a"), hash(t, []byte("hello")), hash(t, "é"),
		hash(t, int32(-7)), hash(t, int16(-2)), hash(t, int64(1<<32+5)), hash(t, -1), hash(t, uint16(9)),
	}
	if want := []int32{1, 128, 127791473, -1017, -7, -2, 5, -1, 9}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

type tree struct{ Children []tree }

func refusal[T any]() error {
	_, err := Key[T]()
	return err
}

func TestTypesWithoutAnEncodingAreNamed(t *testing.T) {
	_, wrongPrefix := coder(t, Key[key]).Prefix([]string{"Small"})
	for want, err := range map[string]error{
		"field Any: interface {} has no encoding": refusal[struct{ Any any }](),
		"codec.tree contains itself":              refusal[tree](),
		`the tag mr:"descending"`: refusal[struct {
			N int `mr:"descending"`
		}](),
		"does not start with Small": wrongPrefix,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEncodingAllocatesNothing(t *testing.T) {
	c, k := coder(t, Key[key]), key{Name: "n", Tags: []string{"t"}}
	if allocations := testing.AllocsPerRun(100, func() { c.Encode(k) }); allocations != 0 {
		t.Errorf("%v allocations for each key", allocations)
	}
}
