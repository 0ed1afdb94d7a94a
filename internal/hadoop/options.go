package hadoop

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/settings"
)

// option is one of Hadoop's flags.
type option struct {
	takes arity
	use   func(value string) error
}

type arity int

const (
	noValue arity = iota
	oneValue
	// manyValues takes the words up to the next option, as a shell's glob leaves them.
	manyValues
)

type options map[string]option

// parse uses the options that args start with, and returns the rest.
func (o options) parse(args []string) ([]string, error) {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		flag, values := args[0], args[1:]
		if pair, joined := strings.CutPrefix(flag, "-D"); joined && pair != "" {
			flag, values = "-D", append([]string{pair}, values...)
		}
		option, known := o[strings.TrimLeft(flag, "-")]
		if !known {
			break
		}
		count := min(int(option.takes), 1)
		if len(values) < count {
			return nil, fmt.Errorf("%s needs a value", flag)
		}
		for option.takes == manyValues && count < len(values) && !strings.HasPrefix(values[count], "-") {
			count++
		}
		if values, args = values[:count], values[count:]; count == 0 {
			values = []string{""}
		}
		for _, value := range values {
			if err := option.use(value); err != nil {
				return nil, fmt.Errorf("%s: %w", flag, err)
			}
		}
	}
	return args, nil
}

// confOptions are the generic options that give settings. Keys end up by their present names.
func confOptions(conf settings.Conf) options {
	return options{
		"D": {oneValue, func(pair string) error {
			key, value, err := cutPair(pair)
			conf[settings.CurrentSpelling(key)] = value
			return err
		}},
		"conf": {oneValue, func(file string) error {
			read, err := storage.ReadHadoopConf(file)
			// What -D has said wins, wherever it stands.
			maps.Copy(conf, settings.Merge(settings.Conf(read).Respelled(), conf))
			return err
		}},
		"fs": sets(conf, defaultFSKey),
	}
}

// sets is an option whose value is that of a setting. If it is repeated, the first counts.
func sets(conf settings.Conf, key string) option {
	return does(oneValue, func(value string) { conf[key] = cmp.Or(conf[key], value) })
}

// does is an option that takes any value.
func does(takes arity, use func(value string)) option {
	return option{takes, func(value string) error {
		use(value)
		return nil
	}}
}

func cutPair(pair string) (name, value string, err error) {
	name, value, found := strings.Cut(pair, "=")
	if !found || name == "" {
		return "", "", fmt.Errorf("%q is not NAME=VALUE", pair)
	}
	return name, value, nil
}
