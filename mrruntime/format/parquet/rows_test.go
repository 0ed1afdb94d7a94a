package parquet_test

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/weftmr/weft/mrruntime/format/internal/formattest"
	"github.com/weftmr/weft/mrruntime/format/parquet"
)

type part struct {
	Code   *string
	Sizes  []uint16
	Weight float32
}

type Stamp struct{ Serial int8 }

type machine struct {
	Stamp
	Name   string `parquet:",dict"`
	On     bool
	Hash   [5]byte
	Blob   []byte
	Count  uint64 `parquet:",delta"`
	Main   *part
	Spares []part
	Racks  [][]*part `parquet:",list"`
	Gaps   []*int32  `parquet:",list"`
	ByName map[string]part
	Nested map[int32]map[string]*float64
}

// randomize gives lists of every length from none to more than a column's batch.
func randomize(random *rand.Rand, v reflect.Value) {
	length := random.IntN(4)
	if random.IntN(100) == 0 {
		length = 150
	}
	fresh := func(t reflect.Type) reflect.Value {
		made := reflect.New(t).Elem()
		randomize(random, made)
		return made
	}
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(int64(random.Uint64()))
	case v.CanUint():
		v.SetUint(random.Uint64())
	case v.CanFloat():
		v.SetFloat(random.NormFloat64())
	case kind == reflect.Bool:
		v.SetBool(length%2 == 0)
	case kind == reflect.String:
		v.SetString(strings.Repeat("x", length))
	case kind == reflect.Pointer && length > 0:
		v.Set(fresh(v.Type().Elem()).Addr())
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			randomize(random, field)
		}
	case kind == reflect.Map:
		for v.Set(reflect.MakeMap(v.Type())); length > 0; length-- {
			v.SetMapIndex(fresh(v.Type().Key()), fresh(v.Type().Elem()))
		}
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			randomize(random, v.Index(i))
		}
	}
}

func machines(n int) []machine {
	rows, random := make([]machine, n), rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		randomize(random, reflect.ValueOf(&rows[i]).Elem())
	}
	return rows
}

func libraryFile[Row any](t *testing.T, rows []Row, options ...pq.WriterOption) formattest.File {
	t.Helper()
	var content bytes.Buffer
	if err := pq.Write(&content, rows, options...); err != nil {
		t.Fatal(err)
	}
	return formattest.File{Content: content.Bytes()}
}

func TestNestedRowsAcrossPagesAndGroups(t *testing.T) {
	rows := machines(600)
	expectRows(t, fileOf(t, nil, rows...), rows...)
	for i := range rows {
		rows[i].Racks = [][]*part{} // the library cannot write these
	}
	// With the library on the other side, a mistake cannot cancel itself out.
	content := fileOf(t, nil, rows...).Content
	if got, err := pq.Read[machine](bytes.NewReader(content), int64(len(content))); err != nil || !reflect.DeepEqual(got, rows) {
		t.Errorf("the library reads other rows: %v", err)
	}
	for _, version := range []int{1, 2} {
		expectRows(t, libraryFile(t, rows, pq.DataPageVersion(version), pq.PageBufferSize(100), pq.MaxRowsPerRowGroup(250)), rows...)
	}
}

func TestSomeNestedFieldsWithOtherNulls(t *testing.T) {
	type (
		coded struct{ Code string }
		some  struct {
			Main  coded
			On    *bool
			Racks [][]coded `parquet:",list"`
		}
	)
	code := func(p *part) (c coded) {
		if p != nil && p.Code != nil {
			c.Code = *p.Code
		}
		return c
	}
	rows := machines(200)
	want := make([]some, len(rows))
	for i, row := range rows {
		want[i] = some{code(row.Main), &row.On, make([][]coded, len(row.Racks))}
		for j, rack := range row.Racks {
			want[i].Racks[j] = []coded{}
			for _, p := range rack {
				want[i].Racks[j] = append(want[i].Racks[j], code(p))
			}
		}
	}
	file := fileOf(t, nil, rows...)
	expectRows(t, file, want...)
	formattest.ExpectError(t, parquet.Input[struct{ Main any }](), file, "has no exported fields")
}

func TestListsAndMapsAsHiveAndAvroLayThemOut(t *testing.T) {
	type (
		point struct{ X int32 }
		slot  struct {
			Element *int32 `parquet:"array_element"`
		}
		bag struct {
			Slots []slot `parquet:"bag"`
		}
		array[T any] struct {
			Elements []T `parquet:"array"`
		}
		entry struct {
			Key   string `parquet:"key"`
			Value int32  `parquet:"value"`
		}
		entries struct {
			Entries []entry `parquet:"map"`
		}
		stored struct {
			Hive   *bag
			Avro   array[int32]
			Points array[point]
			Grid   array[array[int32]]
			Map    entries
		}
		row struct {
			Hive   []*int32  `parquet:",list"`
			Avro   []int32   `parquet:",list"`
			Points []point   `parquet:",list"`
			Grid   [][]int32 `parquet:",list"`
			Map    map[string]int32
		}
	)
	pair, seven := array[int32]{[]int32{1, 2}}, new(int32(7))
	file := fileOf(t, nil, stored{}, stored{
		&bag{[]slot{{}, {seven}}}, pair, array[point]{[]point{{3}, {4}}}, array[array[int32]]{[]array[int32]{{}, pair}}, entries{[]entry{{"a", 5}}},
	})
	expectRows(t, file,
		row{nil, []int32{}, []point{}, [][]int32{}, map[string]int32{}},
		row{[]*int32{nil, seven}, []int32{1, 2}, []point{{3}, {4}}, [][]int32{{}, {1, 2}}, map[string]int32{"a": 5}})
	formattest.ExpectError(t, parquet.Input[struct {
		Points []int32 `parquet:",list"`
	}](), file, "differ in being a single value")
	formattest.ExpectError(t, parquet.Input[struct{ Main map[string]int32 }](), fileOf(t, nil, machines(1)...), "is a group of")
}

func TestTaggedTypes(t *testing.T) {
	type extra struct {
		Any any `parquet:",variant"`
	}
	type tagged struct {
		Settings map[string]int       `parquet:",json"`
		ID       string               `parquet:",uuid"`
		Cents    int64                `parquet:",decimal(2:12)"`
		Clock    time.Duration        `parquet:",time(microsecond)"`
		Millis   int64                `parquet:",timestamp(millisecond)"`
		Maybe    []string             `parquet:",list,optional"`
		Times    map[string]time.Time `parquet-value:",timestamp(microsecond)"`
		Any      any                  `parquet:",variant"`
		Extras   []extra              `parquet:",list"`
	}
	const id = "0f0e0d0c-0b0a-4908-8706-050403020100"
	rows := []tagged{
		{map[string]int{"a": 1}, id, -150, time.Minute, 1e12, []string{}, map[string]time.Time{"a": epoch}, "text", []extra{{true}, {nil}, {"x"}}},
		{map[string]int{}, id, 0, 0, -1, nil, map[string]time.Time{}, map[string]any{"a": "b"}, []extra{}},
	}
	expectRows(t, fileOf(t, nil, rows...), rows...)
}

func TestWhatAColumnCannotHoldIsRefused(t *testing.T) {
	expectWriteError(t, struct{ N []*int32 }{[]*int32{nil}}, `column "N" cannot hold a nil *int32`)
	expectWriteError(t, struct {
		N int64 `parquet:",int(8)"`
	}{128}, "cannot hold 128")
	expectWriteError(t, struct {
		N int8 `parquet:",uint(64)"`
	}{-1}, "cannot hold -1")
	expectWriteError(t, struct {
		ID string `parquet:",uuid"`
	}{"none"}, `column "ID" cannot hold none`)
	expectWriteError(t, struct {
		N []byte `parquet:",decimal(2:20)"`
	}{[]byte{1}}, "holds 9 bytes, not 1")
	expectWriteError(t, struct {
		A int64
		B int64 `parquet:"A"`
	}{}, "two fields")
}

func TestLongListIsPastTheRecordLimit(t *testing.T) {
	type list struct{ Words []string }
	file := fileOf(t, nil, list{}, list{make([]string, 5000)})
	file.MaxRecordBytes = 1000
	formattest.ExpectError(t, parquet.Input[list](), file, "row with number 1 is larger than the limit")
}

func TestWrongRowCountIsAnError(t *testing.T) {
	type number struct{ N int64 }
	// The count is in the footer for the file and for the group, each after the same field header.
	const header, rows = "\x16", 60
	content := fileOf(t, nil, make([]number, rows)...).Content
	for _, claimed := range []byte{rows - 1, rows + 1} {
		changed := bytes.ReplaceAll(content, append([]byte(header), 2*rows), append([]byte(header), 2*claimed))
		formattest.ExpectError(t, parquet.Input[number](), formattest.File{Content: changed}, "does not have the number of rows")
	}
}
