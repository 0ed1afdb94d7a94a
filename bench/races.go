package main

import "slices"

var (
	linesTable  = table{name: "lines", columns: []string{"line", "STRING"}}
	eventsTable = table{name: "events", columns: []string{"who", "BIGINT", "moment", "BIGINT", "amount", "BIGINT", "item", "STRING", "note", "STRING"}}

	wordCountQuery = query{
		sql:      `SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM lines) GROUP BY word HAVING word <> ''`,
		sparkSQL: `SELECT word, count(*) FROM (SELECT explode(split(line, ' ')) AS word FROM lines) WHERE word <> '' GROUP BY word`,
		tables:   []table{linesTable},
	}
	sortQuery = query{sql: `SELECT line FROM lines ORDER BY line`, tables: []table{linesTable}, ordered: true}
)

// peerWorkloads run the same job on Weft and on its peers.
func (b *bench) peerWorkloads() []workload {
	var (
		zipf, source = dataset{"zipf", b.size, 1, zipfText}, dataset{"source", b.size, 1, goSource}
		random, urls = dataset{"random", b.size, 1, randomLines}, dataset{"urls", b.size, 1, urlLines}
		events       = dataset{"events", b.size, 1, eventLines}
		users        = table{"users", []string{"who", "BIGINT", "name", "STRING"}, dataset{"users", 20 * userCount, 1, userLines}}
		documents    = table{name: "documents", columns: []string{"document", "BIGINT", "line", "STRING"}}
	)
	field := func(job string, weft runner, input dataset, q query, more ...contender) []contender {
		return slices.Concat([]contender{
			{"weft", input, weft},
			{"duckdb", input, b.duckDB(q)},
			{"hadoop", input, b.hadoop("local", job, q)},
			{"spark", input, b.spark(q)},
		}, more)
	}
	sdk := func(job, about string, weft runner, input dataset, q query) workload {
		return workload{job, about, field(job, weft, input, q), summarizeOutput}
	}
	joinUsers := func(input, output string) (measurement, error) {
		path, err := b.prepare(users.data)
		if err != nil {
			return measurement{}, err
		}
		return b.weft(b.program("join"), "-I", "users="+path)(input, output)
	}
	return []workload{
		{"wordcount", "count Zipf-distributed words", field("wordcount", b.weft("wordcount"), zipf, wordCountQuery,
			contender{"hadoop-yarn", zipf, b.hadoop("yarn", "wordcount", wordCountQuery)}), summarizeOutput},
		{"wordcount-source", "count the words of Go's sources, repeated to the size",
			field("wordcount", b.weft("wordcount"), source, wordCountQuery), summarizeOutput},
		{"sort", "sort random lines of 100 bytes", field("sort", b.weft("sort"), random, sortQuery,
			contender{"hadoop-yarn", random, b.hadoop("yarn", "sort", sortQuery)}, contender{"gnu-sort", random, b.gnuSort}), verifySorted},
		{"sort-urls", "sort URLs with long shared prefixes", field("sort", b.weft("sort"), urls, sortQuery,
			contender{"gnu-sort", urls, b.gnuSort}), verifySorted},
		sdk("join", "join events to a million users", joinUsers, events, query{
			sql: `SELECT name, item FROM events JOIN users USING (who)`, tables: []table{eventsTable, users},
		}),
		sdk("secondarysort", "read each user's events in order of time", b.weft(b.program("secondarysort")), events, query{
			sql: `SELECT who, count(*) FILTER (WHERE amount > before) FROM
				(SELECT who, amount, lag(amount) OVER (PARTITION BY who ORDER BY moment) AS before FROM events) GROUP BY who`,
			tables: []table{eventsTable},
		}),
		sdk("invertedindex", "list each word's documents", b.weft(b.program("invertedindex")), dataset{"documents", b.size, 1, documentLines}, query{
			sql: `SELECT word, array_to_string(list_sort(list(document)), ',') FROM
				(SELECT DISTINCT document, unnest(string_split(line, ' ')) AS word FROM documents) GROUP BY word`,
			sparkSQL: `SELECT word, array_join(sort_array(collect_list(document)), ',') FROM
				(SELECT DISTINCT document, word FROM documents LATERAL VIEW explode(split(line, ' ')) AS word) GROUP BY word`,
			tables: []table{documents},
		}),
		sdk("sums", "add up amounts by mostly distinct keys", b.weft(b.program("sums")), events, query{
			sql: `SELECT item, sum(amount) FROM events GROUP BY item`, tables: []table{eventsTable},
		}),
		{"comparator", "order events with a hand-written comparator", []contender{
			{"weft", events, b.weft(b.program("comparator"))},
			{"hadoop", events, b.hadoop("local", "comparator", query{tables: []table{eventsTable}})},
		}, verifyLargestFirst},
	}
}
