package parquet_test

import (
	"bytes"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/internal/formattest"
	"github.com/weftmr/weft/mrruntime/format/parquet"
	"github.com/weftmr/weft/mrruntime/settings"
)

type order struct {
	ID    int64            `parquet:"id"`
	Shop  string           `parquet:"shop_name,dict"`
	Price *float32         `parquet:"price"`
	Items []int32          `parquet:"items,list"`
	At    time.Time        `parquet:"at,timestamp(microsecond)"`
	Tags  map[string]int64 `parquet:"tags"`
}

var epoch = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func orders(n int) (rows []order) {
	for i := range n {
		row := order{ID: int64(i), Shop: fmt.Sprint("shop ", i%7), Items: []int32{int32(i), -1}, At: epoch, Tags: map[string]int64{"a": 1, "b": 2, "c": 3}}
		if i%2 == 1 {
			row.Price = new(float32(i))
		}
		rows = append(rows, row)
	}
	return rows
}

func fileOf[Row any](t *testing.T, conf settings.Conf, rows ...Row) formattest.File {
	t.Helper()
	return formattest.File{Content: formattest.WriteRows(t, parquet.Output[Row](), conf, rows)}
}

func expectRows[Row any](t *testing.T, file formattest.File, rows ...Row) {
	t.Helper()
	var want []formattest.Record[int64, Row]
	for i, row := range rows {
		want = append(want, formattest.Record[int64, Row]{Key: int64(i), Value: row})
	}
	formattest.Expect(t, parquet.Input[Row](), file, want)
}

func TestEachRowIsReadExactlyOnce(t *testing.T) {
	rows := orders(500)
	for _, codec := range formattest.Codecs {
		conf := settings.Conf{settings.OutputCodec.Key: codec.Name, settings.ParquetRowGroupBytes.Key: "4000"}
		file := fileOf(t, conf, rows...)
		if !bytes.Equal(file.Content, fileOf(t, conf, rows...).Content) {
			t.Errorf("%s: the same rows gave different bytes", codec.Name)
		}
		for _, file.SplitBytes = range []int{0, len(file.Content) / 2, 3000, 1} {
			expectRows(t, file, rows...)
		}
		if splits, err := file.Splits(parquet.Input[order]()); len(splits) < 5 {
			t.Errorf("%s: %d splits, want one for each of several row groups: %v", codec.Name, len(splits), err)
		}
		if suffix := format.Suffix(parquet.Output[order](), conf); suffix != ".parquet" {
			t.Errorf("the suffix is %q", suffix)
		}
	}
	expectRows[order](t, fileOf[order](t, nil))
	expectRows[order](t, formattest.Text(""))
}

func TestWriterKeepsNothing(t *testing.T) {
	type blob struct{ Data []byte }
	var content bytes.Buffer
	writer, err := format.NewFile(parquet.Output[blob](), &content, nil)
	data := []byte("a")
	for ; err == nil && data[0] < 'c'; data[0]++ {
		err = writer.Write(format.None{}, blob{data})
	}
	if err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	expectRows(t, formattest.File{Content: content.Bytes()}, blob{[]byte("a")}, blob{[]byte("b")})
}

func TestSomeColumnsUnderOtherSpellings(t *testing.T) {
	type summary struct {
		ShopName string
		Price    *float64
		Items    []int64 `parquet:",list"`
		At       time.Time
		Note     string `parquet:",optional"`
	}
	expectRows(t, fileOf(t, nil, orders(2)...),
		summary{"shop 0", nil, []int64{0, -1}, epoch, ""}, summary{"shop 1", new(1.0), []int64{1, -1}, epoch, ""})
}

func TestInexactReadsAreRefused(t *testing.T) {
	file := fileOf(t, nil, orders(2)...)
	formattest.ExpectError(t, parquet.Input[struct{ Total int64 }](), file, `no column "Total", only ["id" "shop_name"`)
	formattest.ExpectError(t, parquet.Input[struct{ ID int32 }](), file, "cannot be read exactly as int32")
	formattest.ExpectError(t, parquet.Input[struct{ Price int64 }](), file, "cannot be read exactly as int64")
	formattest.ExpectError(t, parquet.Input[struct{ ID time.Time }](), file, "cannot be read exactly")
	formattest.ExpectError(t, parquet.Input[struct{ Items []int32 }](), file, "items,list")
	formattest.ExpectError(t, parquet.Input[struct{ Items int32 }](), file, "single value, a list or a group")
	formattest.ExpectError(t, parquet.Input[struct{ C chan int }](), file, "cannot be a Parquet row")
	formattest.ExpectError(t, parquet.Input[string](), file, "must be a struct")

	type cents struct {
		N int64 `parquet:"N,decimal(2:10)"`
	}
	formattest.ExpectError(t, parquet.Input[struct{ N float64 }](), fileOf(t, nil, cents{150}), "DECIMAL(10,2)")
	formattest.ExpectError(t, parquet.Input[struct{ At time.Duration }](), file, "cannot be read exactly")
}

func TestIntegersKeepTheirValues(t *testing.T) {
	unsigned := fileOf(t, nil, struct{ N uint32 }{1 << 31})
	expectRows(t, unsigned, struct{ N int64 }{1 << 31})
	expectRows(t, unsigned, struct{ N uint64 }{1 << 31})
	formattest.ExpectError(t, parquet.Input[struct{ N int32 }](), unsigned, "cannot be read exactly")

	type narrow struct {
		N int32 `parquet:",int(64)"`
	}
	expectRows(t, fileOf(t, nil, struct{ N int64 }{-7}), narrow{-7})
	formattest.ExpectError(t, parquet.Input[narrow](), fileOf(t, nil, struct{ N int64 }{1<<40 + 1}), "out of the range of int32")
}

func TestATimeOfDayIsADurationInAnyUnit(t *testing.T) {
	type clocks struct {
		Coarse int32 `parquet:",time(millisecond)"`
		Fine   int64 `parquet:",time(microsecond)"`
	}
	expectRows(t, fileOf(t, nil, clocks{60_000, 60_000_000}), struct{ Coarse, Fine time.Duration }{time.Minute, time.Minute})
}

func TestTimes(t *testing.T) {
	type moment struct{ At time.Time }
	spark := deprecated.Int64ToInt96(int64(epoch.Sub(epoch.Truncate(24 * time.Hour))))
	spark[2] = 2461043 // the Julian day of 2026-01-02
	expectRows(t, fileOf(t, nil, struct{ At deprecated.Int96 }{spark}), moment{epoch})

	type date struct {
		At time.Time `parquet:"At,date"`
	}
	midnight := epoch.Truncate(24 * time.Hour)
	days := fileOf(t, nil, struct {
		At int32 `parquet:"At,date"`
	}{20455})
	expectRows(t, days, date{midnight})
	expectRows(t, days, moment{midnight})
	expectRows(t, fileOf(t, nil, date{epoch.In(time.FixedZone("", -5*3600))}), date{midnight.AddDate(0, 0, -1)})
	type maybe struct {
		At   time.Time `parquet:",optional"`
		Then *time.Time
	}
	expectRows(t, fileOf(t, nil, maybe{}, maybe{epoch, &epoch}), maybe{}, maybe{epoch, &epoch})

	distant := fileOf(t, nil, order{At: epoch.AddDate(7000, 0, 0)})
	formattest.ExpectError(t, parquet.Input[moment](), distant, `column "at": a time is outside the years`)
	formattest.ExpectError(t, parquet.Input[order](), distant, `column "at": a time is outside the years`)

	expectRows(t, distant, struct{ At int64 }{epoch.AddDate(7000, 0, 0).UnixMicro()})

	type nested struct{ Inner *moment }
	expectRows(t, fileOf(t, nil, nested{}), nested{})
	expectWriteError(t, nested{&moment{}}, "cannot hold 0001-01-01")
}

func expectWriteError[Row any](t *testing.T, row Row, phrase string) {
	t.Helper()
	writer, err := parquet.Output[Row]().NewWriter(io.Discard, nil)
	if err == nil {
		err = writer.Write(format.None{}, row)
	}
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("writing %v gave the error %v, want one with %q", row, err, phrase)
	}
}

func TestDamageIsNeverAShortResult(t *testing.T) {
	rows := orders(3)
	content := fileOf(t, nil, rows...).Content
	for size := 1; size < len(content); size++ {
		formattest.ExpectError(t, parquet.Input[order](), formattest.File{Content: content[:size]}, "truncated or corrupt")
	}
	file, err := pq.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	for _, column := range file.Metadata().RowGroups[0].Columns {
		start := column.MetaData.DataPageOffset
		if column.MetaData.DictionaryPageOffset > 0 {
			start = column.MetaData.DictionaryPageOffset
		}
		damaged := bytes.Clone(content)
		damaged[start+column.MetaData.TotalCompressedSize-1] ^= 1
		formattest.ExpectError(t, parquet.Input[order](), formattest.File{Content: damaged}, "checksum")
	}
	if got := formattest.Values(t, parquet.Input[order](), formattest.File{Content: content}); !reflect.DeepEqual(got, rows) {
		t.Errorf("the undamaged file has %v", got)
	}
}

func TestTimesInListsAndMaps(t *testing.T) {
	type moment struct{ At time.Time }
	type maybe struct {
		At time.Time `parquet:",optional"`
	}
	type times struct {
		Repeated []time.Time
		List     []time.Time `parquet:",list"`
		Structs  []moment    `parquet:",list"`
		Deep     map[string]moment
		Pointers map[string]*time.Time
	}
	good := times{
		Repeated: []time.Time{epoch}, List: []time.Time{epoch}, Structs: []moment{{epoch}},
		Deep: map[string]moment{"a": {epoch}}, Pointers: map[string]*time.Time{"a": &epoch},
	}
	expectRows(t, fileOf(t, nil, good), good)
	type maybes struct {
		List    []maybe
		Map     map[int64]maybe
		Pointer *maybe
	}
	some := maybes{[]maybe{{epoch}, {}}, map[int64]maybe{1: {epoch}, 2: {}}, &maybe{epoch}}
	expectRows(t, fileOf(t, nil, some), some)
	expectRows(t, fileOf(t, nil, struct{ In maybe }{maybe{epoch}}), struct{ In maybe }{maybe{epoch}})
	for _, far := range []time.Time{{}, epoch.AddDate(300, 0, 0)} {
		for _, row := range []times{
			{Repeated: []time.Time{epoch, far}}, {List: []time.Time{far}}, {Structs: []moment{{far}}},
			{Pointers: map[string]*time.Time{"a": &far}}, {Deep: map[string]moment{"a": {far}}},
		} {
			expectWriteError(t, row, "in nanoseconds")
		}
		expectWriteError(t, struct{ Keys map[time.Time]int64 }{map[time.Time]int64{far: 1}}, "in nanoseconds")
	}
}

func TestRecordLimit(t *testing.T) {
	type note struct {
		ID   int64
		Text string
	}
	for size, phrase := range map[int]string{2000: "row with number 1 is larger than the limit", 9 << 20: "has a page of"} {
		file := fileOf(t, nil, note{}, note{1, strings.Repeat("x", size)})
		file.MaxRecordBytes = 1000
		formattest.ExpectError(t, parquet.Input[note](), file, phrase)
		expectRows(t, file, struct{ ID int64 }{0}, struct{ ID int64 }{1})
	}
	// A column may be any size, as long as its pages are not.
	rows := slices.Repeat([]note{{1, strings.Repeat("x", 100_000)}}, 100)
	file := fileOf(t, nil, rows...)
	file.MaxRecordBytes = 200_000
	expectRows(t, file, rows...)
}
