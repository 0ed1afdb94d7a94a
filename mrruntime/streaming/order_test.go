package streaming

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/settings"
)

func randomText(random *rand.Rand, alphabet string, most int) []byte {
	text := make([]byte, random.IntN(most))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return text
}

var leadingNumber = regexp.MustCompile(`^(-?)(\d*)(?:\.(\d*))?`)

// compareParts is the comparator as its manual describes it.
func compareParts(spec keySpec, a, b []byte) int {
	number := func(part []byte) *big.Rat {
		match := leadingNumber.FindSubmatch(part)
		n, _ := new(big.Rat).SetString(string(match[1]) + "0" + string(match[2]) + "." + string(match[3]) + "0")
		return n
	}
	x, hasX := spec.cut(a, []byte(":"))
	y, hasY := spec.cut(b, []byte(":"))
	switch {
	case hasX != hasY:
		return map[bool]int{true: 1, false: -1}[hasX]
	case spec.numeric:
		return number(x).Cmp(number(y))
	}
	return bytes.Compare(x, y)
}

func TestSortKeysAreInTheComparatorsOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, options := range []string{"-nr", "-k2,2r -k1,1n", "-n -k1.2,2.1 -k3r", "-k1,1 -k2,2"} {
		specs, err := parseKeySpecs(settings.ComparatorOptions, settings.Conf{settings.ComparatorOptions.Key: options})
		if err != nil {
			t.Fatal(err)
		}
		o := order{specs, []byte(":")}
		key := func() []byte {
			long := strings.Repeat("1", max(random.IntN(10)-8, 0)*(250+random.IntN(10)))
			return append([]byte(long), randomText(random, "::--..0019\x00\x01\x02\xff", 8)...)
		}
		for range 5000 {
			a, b, want := key(), key(), 0
			for _, spec := range slices.Backward(specs) {
				if sign := compareParts(spec, a, b); sign != 0 {
					want = map[bool]int{true: -sign, false: sign}[spec.reverse]
				}
			}
			x, y := o.sortKey(nil, a), o.sortKey(nil, b)
			if got := bytes.Compare(x, y); want != 0 && got != want || !bytes.Equal(o.keyOf(x), a) {
				t.Fatalf("%s: %q and %q compare as %d, not %d", options, a, b, got, want)
			}
		}
	}
}

// The partitions are those that Hadoop chooses among ten.
func TestPartitions(t *testing.T) {
	byField := settings.Conf{settings.PartitionerClass.Key: "KeyFieldBasedPartitioner"}
	for i, conf := range []settings.Conf{{}, settings.Merge(byField, settings.Conf{settings.PartitionerOptions.Key: "-k1,1"}), byField} {
		hash, err := partitioner(conf, false)
		if err != nil {
			t.Fatal(err)
		}
		for key, want := range map[string][3]int32{"": {1, 0, 0}, "a": {8, 7, 7}, "hello": {3, 2, 2}, "é": {1, 0, 3}} {
			if got := hash([]byte(key)) & (1<<31 - 1) % 10; got != want[i] {
				t.Errorf("with %v, %q goes to %d, not %d", conf, key, got, want[i])
			}
		}
	}
}

func TestLinesDoNotDependOnHowTheyArrive(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	ending := regexp.MustCompile("\r\n|\r|\n")
	for range 3000 {
		text := randomText(random, "ab\r\n", 12)
		want := ending.Split(string(text)+"$", -1)
		last := len(want) - 1
		if want[last] = strings.TrimSuffix(want[last], "$"); want[last] == "" {
			want = want[:last]
		}
		var got []string
		lines := lineReader{limit: 20, each: func(line []byte) { got = append(got, string(line)) }}
		for piece := range slices.Chunk(text, 1+random.IntN(5)) {
			lines.filled(copy(lines.room(), piece))
		}
		if lines.end(); !slices.Equal(got, want) {
			t.Fatalf("%q gives %q", text, got)
		}
	}
}
