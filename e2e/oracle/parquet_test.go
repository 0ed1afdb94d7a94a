//go:build oracle

package oracle

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format/jsonl"
	"github.com/weftmr/weft/mrruntime/format/parquet"
	"github.com/weftmr/weft/mrruntime/mr"
)

type order struct {
	ID      int64
	Small   int32
	Large   uint64
	Paid    bool
	Name    string
	Note    *string
	Weight  float32
	Price   *float64
	Tags    []string  `parquet:",list"`
	Grid    [][]int64 `parquet:",list"`
	Gaps    []*int64  `parquet:",list"`
	Items   []item    `parquet:",list"`
	Gift    *item
	Stock   map[string]int64
	At      time.Time
	Shipped *time.Time `parquet:",timestamp(microsecond)"`
	Billed  time.Time  `parquet:",timestamp(millisecond)"`
	Day     int32      `parquet:",date"`
}

type item struct {
	Code  string
	Count *int32
}

const orderCount = 7000

// ordersInSQL and orderNumber make the same rows.
var ordersInSQL = fmt.Sprintf(`SET TimeZone = 'UTC';
CREATE TABLE orders AS SELECT
	i AS ID,
	(1000 - i)::INTEGER AS Small,
	(18446744073709551615 - i)::UBIGINT AS Large,
	i %% 3 = 0 AS Paid,
	'é' || i %% 10 AS Name,
	CASE i %% 3 WHEN 1 THEN '' WHEN 2 THEN 'note ' || i END AS Note,
	(i / 4)::FLOAT AS Weight,
	CASE WHEN i %% 5 > 0 THEN i %% 7 / 8 END AS Price,
	['tag' || j FOR j IN range(i %% 4)] AS Tags,
	[range(j) FOR j IN range(i %% 5)] AS Grid,
	[nullif(j, 1) FOR j IN range(i %% 4)] AS Gaps,
	[{Code: 'c' || j, Count: nullif(j, 1)::INTEGER} FOR j IN range(i %% 3)] AS Items,
	CASE WHEN i %% 2 = 0 THEN {Code: 'gift', Count: nullif(i %% 4, 2)::INTEGER} END AS Gift,
	map(['k' || j FOR j IN range(i %% 3)], range(i %% 3)) AS Stock,
	make_timestamp_ns((i - 1000) * 100000000001000) AS "At",
	CASE WHEN i %% 2 = 1 THEN make_timestamp(i * 100000000001)::TIMESTAMPTZ END AS Shipped,
	epoch_ms(i * 100000001)::TIMESTAMP_MS AS Billed,
	DATE '1970-01-01' + (i - 1000)::INTEGER AS Day
FROM range(%d) AS numbers(i);
`, orderCount)

func orderNumber(i int64) order {
	return order{
		ID:      i,
		Small:   int32(1000 - i),
		Large:   ^uint64(i),
		Paid:    i%3 == 0,
		Name:    fmt.Sprint("é", i%10),
		Note:    []*string{nil, new(""), new(fmt.Sprint("note ", i))}[i%3],
		Weight:  float32(i) / 4,
		Price:   when(i%5 > 0, float64(i%7)/8),
		Tags:    listOf(i%4, func(j int64) string { return fmt.Sprint("tag", j) }),
		Grid:    listOf(i%5, func(j int64) []int64 { return listOf(j, func(k int64) int64 { return k }) }),
		Gaps:    listOf(i%4, func(j int64) *int64 { return when(j != 1, j) }),
		Items:   listOf(i%3, func(j int64) item { return item{fmt.Sprint("c", j), when(j != 1, int32(j))} }),
		Gift:    when(i%2 == 0, item{"gift", when(i%4 != 2, int32(i%4))}),
		Stock:   []map[string]int64{{}, {"k0": 0}, {"k0": 0, "k1": 1}}[i%3],
		At:      time.Unix(0, (i-1000)*100000000001000).UTC(),
		Shipped: when(i%2 == 1, time.UnixMicro(i*100000000001).UTC()),
		Billed:  time.UnixMilli(i * 100000001).UTC(),
		Day:     int32(i - 1000),
	}
}

func when[T any](present bool, value T) *T {
	if !present {
		return nil
	}
	return &value
}

func listOf[T any](n int64, element func(int64) T) []T {
	list := make([]T, n)
	for j := range n {
		list[j] = element(j)
	}
	return list
}

func ordersInJSON(t *testing.T) string {
	var lines strings.Builder
	for i := range int64(orderCount) {
		must(t, json.NewEncoder(&lines).Encode(orderNumber(i)))
	}
	return lines.String()
}

// duckDB runs statements in dir, after making the table of orders.
func duckDB(t *testing.T, dir, statements string) string {
	t.Helper()
	// Everything needed is built in, so it must never go to fetch an extension.
	const offline = "SET autoinstall_known_extensions = false;\n"
	return runTool(t, dir, offline+ordersInSQL+statements, "duckdb", "-bail", "-no-init", "-csv", "-noheader")
}

func rowOnly(_ *mr.Context, _ int64, row order, emit mr.Emit[mr.None, order]) error {
	emit(mr.None{}, row)
	return nil
}

func TestWeReadDuckDBsParquet(t *testing.T) {
	job := mr.New("read", mr.Map(rowOnly).From(parquet.Input[order]()), mr.Write(jsonl.Output[order]())).Reducers(0)
	want := ordersInJSON(t)
	for _, version := range []string{"V1", "V2"} {
		for _, name := range []string{"uncompressed", "snappy", "gzip", "zstd", "lz4_raw", "brotli"} {
			t.Run(version+"/"+name, func(t *testing.T) {
				dir := t.TempDir()
				duckDB(t, dir, fmt.Sprintf("COPY orders TO 'orders.parquet' (COMPRESSION %s, PARQUET_VERSION %s, ROW_GROUP_SIZE 2048);", name, version))
				result := runWeft(t, job, load(t, dir), conf{splitSize: 1000})
				wantText(t, "the rows", result.Text(), want)
				if maps := result.Counter(counters.JobGroup, counters.LaunchedMaps.Name); maps < 3 {
					t.Errorf("%d maps read the row groups", maps)
				}
			})
		}
	}
}

func TestDuckDBReadsOurParquet(t *testing.T) {
	job := mr.New("write", mr.Map(rowOnly).From(jsonl.Input[order]()), mr.Write(parquet.Output[order]())).Reducers(0)
	input := files{"orders": ordersInJSON(t)}
	for stored, given := range map[string]conf{
		"UNCOMPRESSED": {compress: false}, "SNAPPY": {}, "GZIP": {codec: "gzip"}, "ZSTD": {codec: "zstd"}, "LZ4_RAW": {codec: "lz4"},
	} {
		t.Run(stored, func(t *testing.T) {
			given["parquet.block.size"] = 100_000
			dir := files(runWeft(t, job, input, given).Files).save(t)
			wantText(t, "DuckDB's answers", duckDB(t, dir, `
				(FROM '*.parquet' EXCEPT ALL FROM orders) ORDER BY ID LIMIT 1;
				SELECT count(*) FROM '*.parquet';
				SELECT count(*) FROM '*.parquet' WHERE Small < 0 AND Price IS NULL AND Large > 9223372036854775808;
				SELECT DISTINCT compression, max(row_group_id) > 1 FROM parquet_metadata('*.parquet') GROUP BY ALL;`,
			), fmt.Sprintf("%d\n1199\n%s,true\n", orderCount, stored))
		})
	}
}
