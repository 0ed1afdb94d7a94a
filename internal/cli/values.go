package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weftmr/weft/api/lazy"
)

// absolutePath is made absolute unless it is a URL.
type absolutePath string

func (p *absolutePath) Type() string   { return "path" }
func (p *absolutePath) String() string { return string(*p) }

func (p *absolutePath) Set(text string) (err error) {
	if text != "" && !strings.Contains(text, "://") {
		text, err = filepath.Abs(text)
	}
	*p = absolutePath(text)
	return err
}

// The numbers below refuse zero, which stands for a flag that was not given.

// count is a whole number from 1 to most.
type count struct {
	value *int
	most  int
}

func (c count) Type() string   { return "count" }
func (c count) String() string { return strconv.Itoa(*c.value) }

func (c count) Set(text string) (err error) {
	if *c.value, err = strconv.Atoi(text); err != nil || *c.value < 1 || *c.value > c.most {
		return fmt.Errorf("it must be a whole number from 1 to %d", c.most)
	}
	return nil
}

// vcores is kept in thousandths.
type vcores int64

func (v *vcores) Type() string   { return "vcores" }
func (v *vcores) String() string { return fmt.Sprint(float64(*v) / 1000) }

func (v *vcores) Set(text string) error {
	if cores, err := strconv.ParseFloat(text, 64); err == nil && cores >= 0.1 && cores <= 4096 {
		*v = vcores(cores*1000 + 0.5)
		return nil
	}
	return errors.New("it must be a number from 0.1 to 4096")
}

// memorySize is kept in MiB. As in Hadoop's settings and the JVM's flags, every
// unit is binary and a bare number counts MiB.
type memorySize int64

var sizePattern = lazy.Regexp(`^(\d+(?:\.\d+)?) ?(?:([mgt])i?b?)?$`)

func (m *memorySize) Type() string   { return "size" }
func (m *memorySize) String() string { return strconv.FormatInt(int64(*m), 10) }

func (m *memorySize) Set(text string) error {
	if match := sizePattern().FindStringSubmatch(strings.ToLower(text)); match != nil {
		number, _ := strconv.ParseFloat(match[1], 64) // too many digits give infinity
		size := number * map[string]float64{"": 1, "m": 1, "g": 1 << 10, "t": 1 << 20}[match[2]]
		if size >= 128 && size <= 64<<20 {
			*m = memorySize(size)
			return nil
		}
	}
	return errors.New("it must be a size from 128m to 64t, such as 512m or 4g")
}

// absolutePaths is an absolutePath that can be repeated.
type absolutePaths []string

func (p *absolutePaths) String() string { return strings.Join(*p, ",") }
func (p *absolutePaths) Type() string   { return "path" }

func (p *absolutePaths) Set(text string) error {
	var path absolutePath
	err := path.Set(text)
	*p = append(*p, string(path))
	return err
}

// percentage may end in a percent sign.
type percentage float64

func (p *percentage) Type() string   { return "percent" }
func (p *percentage) String() string { return fmt.Sprint(float64(*p)) }

func (p *percentage) Set(text string) error {
	if percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err == nil && percent >= 0 && percent <= 100 {
		*p = percentage(percent)
		return nil
	}
	return errors.New("it must be a number from 0 to 100")
}
