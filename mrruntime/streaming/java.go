package streaming

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/mrruntime/settings"
)

// javaClass matches com.example.Mapper, but not the files count.R or word.count.R.
var javaClass = lazy.Regexp(`^([a-z_][a-z0-9_]*\.){2,}[A-Z][\w$]*[a-z][\w$]*$`)

// className drops the package of a class of Hadoop's, so that those of its old
// and new interfaces are one. Anyone else's class keeps its whole name.
func className(class string) string {
	if class = strings.TrimSpace(class); strings.HasPrefix(class, "org.apache.hadoop.mapred") {
		return class[strings.LastIndexByte(class, '.')+1:]
	}
	return class
}

// choose returns what stands in for the class that a setting names.
func choose[T any](setting settings.Setting[string], conf settings.Conf, known map[string]T) (T, error) {
	chosen, found := known[className(setting.Get(conf))]
	if !found {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(name string) bool { return name == "" })
		return chosen, fmt.Errorf("the Java class %.300s cannot be run by Weft; %s may be %s", setting.Get(conf), setting.Key, strings.Join(names, ", "))
	}
	return chosen, nil
}

// appendFloat writes a float of 32 or 64 bits as Java does: 7.0, 0.001, 1.0E7.
func appendFloat(dst []byte, f float64, bits int) []byte {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || size >= 1e-3 && size < 1e7:
		return append(dst, withPoint(strconv.FormatFloat(f, 'f', -1, bits))...)
	}
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, bits), "e")
	power, _ := strconv.Atoi(exponent)
	return fmt.Appendf(dst, "%sE%d", withPoint(mantissa), power)
}

func withPoint(number string) string {
	if strings.Contains(number, ".") {
		return number
	}
	return number + ".0"
}
