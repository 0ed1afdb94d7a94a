package csv_test

import (
	stdcsv "encoding/csv"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/format/csv"
	"github.com/weftmr/weft/mrruntime/format/internal/formattest"
	"github.com/weftmr/weft/mrruntime/settings"
)

type pair struct{ A, B string }

func expectRows[Row any](t formattest.T, file formattest.File, want ...Row) {
	t.Helper()
	if got := formattest.Values(t, csv.Input[Row](), file); len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		t.Fatalf("reading %.200q in splits of %d\n got %#v\nwant %#v", file.Content, file.SplitBytes, got, want)
	}
}

func awkwardPairs(t *rapid.T) []pair {
	pieces := rapid.SampledFrom([]string{"A", "B", "total", `"`, ",", ";", "\n", "\r", "\r\n", " ", "\t", "'", "=", "-", "é", "\uFEFF"})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(s []string) string { return strings.Join(s, "") })
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) pair { return pair{text.Draw(t, "a"), text.Draw(t, "b")} }), 0, 8).Draw(t, "rows")
}

func TestRoundTripAtEverySplitSize(t *testing.T) {
	formattest.Check(t, func(t *rapid.T) {
		rows := awkwardPairs(t)
		conf := settings.Conf{settings.CSVOutputSeparator.Key: rapid.SampledFrom([]string{",", ";", "tab", "|"}).Draw(t, "separator")}
		file := formattest.File{Content: formattest.WriteRows(t, csv.Output[pair](), conf, rows)}
		for file.SplitBytes = 1; file.SplitBytes <= len(file.Content); file.SplitBytes++ {
			expectRows(t, file, rows...)
		}
		expectRows(t, file.Compressed(t, rapid.SampledFrom(formattest.Codecs).Draw(t, "codec")), rows...)
	})
}

func TestOthersReadOutputWithoutFormulas(t *testing.T) {
	formattest.Check(t, func(t *rapid.T) {
		rows := awkwardPairs(t)
		content := formattest.WriteRows(t, csv.Output[pair](), nil, rows)
		records, err := stdcsv.NewReader(strings.NewReader(string(content))).ReadAll()
		if err != nil || len(records) != len(rows)+1 {
			t.Fatalf("encoding/csv found %d records in %q: %v", len(records), content, err)
		}
		for _, cell := range slices.Concat(records...) {
			if strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@\t\r") == 0 {
				t.Fatalf("%q would run as a formula", cell)
			}
		}
	})
}

func TestISOTimes(t *testing.T) {
	type moment struct{ At time.Time }
	want := moment{time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)}
	for _, text := range []string{"2026-03-04 05:06:07", "2026-03-04T05:06:07", "2026-03-04 05:06:07Z", "2026-03-04 5:06:07Z", "2026-3-4 05:06:07.0"} {
		expectRows(t, formattest.Text("At\n"+text), want)
	}
	for _, text := range []string{"2026-02-30", "2026-03-04Z", "2026-03-04 25:06:07", "2026-03-04 05:06:07X", "2026-03-04_05:06:07"} {
		formattest.ExpectError(t, csv.Input[moment](), formattest.Text("At\n"+text), "not a date")
	}
}

func TestRowsAcrossBuffersAreReadInParallel(t *testing.T) {
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		content := []byte("a,b" + ending)
		var want []pair
		for i := range 9000 {
			row := pair{fmt.Sprint(i, `" disk`), strings.Repeat("x", i%61) + ending + `1,"2"`}
			content = fmt.Appendf(content, `%s, "%s"%s`, row.A, strings.ReplaceAll(row.B, `"`, `""`), ending)
			want = append(want, row)
		}
		file := formattest.File{Content: content, SplitBytes: len(content) / 7}
		if splits, err := file.Splits(csv.Input[pair]()); len(splits) != 7 {
			t.Errorf("got %d splits, want 7: %v", len(splits), err)
		}
		expectRows(t, file, want...)
		expectRows(t, file.Compressed(t, compression.Gzip), want...)
	}
}

type sale struct {
	ShopName string
	Units    int
	Price    float64 `csv:"unit price"`
	Paid     bool
	Day      time.Time
	Note     *string `csv:",optional"`
}

const saleHeader = "ShopName,Units,unit price,Paid,Day\n"

var oneSale = sale{"Le Café", 1200, 3.5, true, time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC), nil}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const row = "Le Café,1200,3.5,true,2026-03-04"
	for name, content := range map[string]string{
		"clean":          saleHeader + row,
		"marked":         "\uFEFF\"ShopName\",Units,unit price,Paid,Day\r\n" + row + "\r\n",
		"other names":    "shop_name , UNITS,Unit-Price,paid,day,note\n" + row + ",",
		"title":          "Sales; March\n\nExported,today\n" + saleHeader + row,
		"semicolons":     "sep=;\n" + strings.ReplaceAll(saleHeader+row, ",", ";"),
		"tabs":           strings.ReplaceAll(saleHeader+row, ",", "\t"),
		"empty rows":     saleHeader + "\n  \n" + row + "\n,,,,\n\n",
		"trailing":       strings.ReplaceAll(saleHeader+row+"\n", "\n", ",\n"),
		"other columns":  "Day,extra,Paid,unit price,Units,ShopName\n2026-03-04,x,true,3.5,1200,Le Café",
		"other spelling": saleHeader + ` Le Café , "1200.0" ,3.5E0,YES,4 Mar 2026`,
	} {
		t.Run(name, func(t *testing.T) {
			expectRows(t, formattest.Text(content), oneSale)
			expectRows(t, formattest.File{Content: []byte(content), SplitBytes: 1}, oneSale)
		})
	}
	for _, content := range []string{"", "\uFEFF", "\n\n", saleHeader} {
		expectRows[sale](t, formattest.Text(content))
	}
}

func TestDecimalMarkSetting(t *testing.T) {
	header := strings.ReplaceAll(saleHeader, ",", ";")
	for mark, numbers := range map[string]string{"comma": "1.200;3,5", "point": "1,200;3.5"} {
		file := formattest.Text(header + "Le Café;" + numbers + ";1;4.3.2026")
		formattest.ExpectError(t, csv.Input[sale](), file, settings.CSVDecimalMark.Key)
		file.Conf = settings.Conf{settings.CSVDecimalMark.Key: mark}
		expectRows(t, file, oneSale)
	}
	file := formattest.Text(header + "x;1;3.5;1;4.3.2026")
	file.Conf = settings.Conf{settings.CSVDecimalMark.Key: "comma"}
	formattest.ExpectError(t, csv.Input[sale](), file, "not a number with the decimal mark")
}

func TestMessagesNameTheCause(t *testing.T) {
	for content, phrase := range map[string]string{
		"ShopName,Units\nx,1":                                 `lacks the columns ["unit price" "Paid" "Day"]`,
		"x,1,2,true,2026-03-04":                               "none of the first 30 rows is a header",
		"\xff\xfeS\x00h\x00":                                  "not UTF-8",
		"Units," + saleHeader:                                 `could both be "Units"`,
		saleHeader + saleHeader:                               "header is repeated",
		saleHeader + "Caf\xe9,1,2,true,2026-03-04":            "not UTF-8",
		saleHeader + "x,1,2":                                  "has 3 cells, but the header has 5",
		saleHeader + "x,1,200,2,true,2026-03-04":              "must be in quotes",
		saleHeader + "\"x,1,2,true,2026-03-04\ny":             "never closed",
		saleHeader + `"x"y,1,2,true,2026-03-04`:               "must be doubled",
		saleHeader + "x,,2,true,2026-03-04":                   "make the field a *int",
		saleHeader + "x,1.2E+15,2,true,2026-03-04":            `column "Units" is "1.2E+15"`,
		saleHeader + "x,99999999999999999999,2,no,2026-03-04": "out of range",
		saleHeader + "x,1,n/a,true,2026-03-04":                "not a plain number",
		saleHeader + "x,1,2,maybe,2026-03-04":                 "neither true nor false",
		saleHeader + "x,1,2,true,03/04/2026":                  "layout:",
		saleHeader + "Total,1,2,true,2026-03-04\n\n":          "sum up the others",
	} {
		formattest.ExpectError(t, csv.Input[sale](), formattest.Text(content), phrase)
	}
	runaway := formattest.File{Content: []byte("a,b\n\"" + strings.Repeat("x,y\n", 100)), MaxRecordBytes: 100}
	formattest.ExpectError(t, csv.Input[pair](), runaway, "never closed, or the row is larger than the limit of 100 bytes")
	formattest.ExpectError(t, csv.Input[int](), formattest.Text(""), "must be a struct")
	formattest.ExpectError(t, csv.Input[struct{ List []int }](), formattest.Text(""), "UnmarshalText")

	cut := formattest.Text("a,b\n1,2\n").Compressed(t, compression.Gzip)
	for len(cut.Content) > 1 {
		cut.Content = cut.Content[:len(cut.Content)-1]
		formattest.ExpectError(t, csv.Input[pair](), cut, "gzip data is truncated")
	}
}

func TestBadRowsCanBeSkipped(t *testing.T) {
	var skipped []string
	file := formattest.Text("a,b\ntotal,1\nlone\n\"x\"y,\"2\n3\"\nlast,4\n")
	file.Skip = func(record []byte, _ error) error {
		skipped = append(skipped, string(record))
		return nil
	}
	formattest.Expect(t, csv.Input[pair](), file, []formattest.Record[int64, pair]{{Key: 4, Value: pair{"total", "1"}}, {Key: 28, Value: pair{"last", "4"}}})
	if want := []string{"lone", "\"x\"y,\"2\n3\""}; !slices.Equal(skipped, want) {
		t.Errorf("skipped %q, want %q", skipped, want)
	}
}

func TestTypesRoundTrip(t *testing.T) {
	type everything struct {
		pair
		Debt    int16
		Missing *float32
		Raw     []byte
		Took    time.Duration
		Host    netip.Addr
		At      time.Time
		Day     *time.Time `csv:"=day" layout:"02/01/2006"`
		Ignored int        `csv:"-"`
	}
	row := everything{pair{"=1+1", "-5"}, -5, nil, []byte("\xff"), -time.Second, netip.MustParseAddr("::1"), oneSale.Day.Add(time.Millisecond), &oneSale.Day, 0}
	content := formattest.WriteRows(t, csv.Output[everything](), nil, []everything{row})
	want := "A,B,Debt,Missing,Raw,Took,Host,At,\"'=day\"\n\"'=1+1\",\"'-5\",-5,,\xff,-1s,::1,2026-03-04T00:00:00.001Z,04/03/2026\n"
	if string(content) != want {
		t.Errorf("wrote %q, want %q", content, want)
	}
	expectRows(t, formattest.File{Content: content}, row)

	plain := settings.Conf{settings.CSVEscapeFormulas.Key: "false"}
	content = formattest.WriteRows(t, csv.Output[pair](), plain, []pair{{"=1", "'=2"}})
	if string(content) != "A,B\n=1,'=2\n" {
		t.Errorf("without escapes, wrote %q", content)
	}
	expectRows(t, formattest.File{Content: content, Conf: plain}, pair{"=1", "'=2"})
}
