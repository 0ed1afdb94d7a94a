package csv

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weftmr/weft/mrruntime/settings"
)

// parser sets a field, which is zero, from the text of a cell.
type parser func(text string, field reflect.Value) error

// dialect is how one file spells its values.
type dialect struct {
	escapedFormulas bool
	// numbers is nil unless the user has said what the decimal mark is.
	numbers *numberStyle
	// pointsMayGroup is set for semicolons, which spreadsheets write where the
	// decimal mark is a comma.
	pointsMayGroup bool
}

func newDialect(conf settings.Conf, separator byte) *dialect {
	return &dialect{
		escapedFormulas: settings.CSVEscapeFormulas.Get(conf),
		numbers:         numberStyles[settings.CSVDecimalMark.Get(conf)],
		pointsMayGroup:  separator == ';',
	}
}

func (d *dialect) parsers(columns []column) ([]parser, error) {
	parsers := make([]parser, len(columns))
	for i, column := range columns {
		if parsers[i] = d.parser(column.field.Type, column.layout); parsers[i] == nil {
			return nil, fmt.Errorf("the field %s cannot be read from CSV: give %v an UnmarshalText method, or tag the field `csv:\"-\"`",
				column.field.Name, column.field.Type)
		}
	}
	return parsers, nil
}

// parser returns nil for a type that cannot be read.
func (d *dialect) parser(t reflect.Type, layout string) parser {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return required(timeParser(layout))
	case t == reflect.TypeFor[time.Duration]():
		return required(parseDuration)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return func(text string, field reflect.Value) error {
			return field.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(d.unescape(text)))
		}
	case t.Kind() == reflect.Pointer:
		return nullable(d.parser(t.Elem(), layout))
	case t.Kind() == reflect.String:
		return d.parseString
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return func(text string, field reflect.Value) error {
			field.SetBytes([]byte(d.unescape(text)))
			return nil
		}
	case t.Kind() == reflect.Bool:
		return required(parseBool)
	case zero.CanInt():
		return plainIntegerOr(required(d.parseNumber))
	case zero.CanUint(), zero.CanFloat():
		return required(d.parseNumber)
	}
	return nil
}

// required trims a cell that is not text, and refuses to take nothing for zero.
func required(parse parser) parser {
	return func(text string, field reflect.Value) error {
		if text = trim(text); text == "" {
			return fmt.Errorf("it is empty; to allow that, make the field a *%v", field.Type())
		}
		return parse(text, field)
	}
}

// plainIntegerOr takes the spelling that every dialect shares, and leaves the rest to parse.
func plainIntegerOr(parse parser) parser {
	return func(text string, field reflect.Value) error {
		n, err := strconv.Atoi(text)
		if err != nil || field.OverflowInt(int64(n)) {
			return parse(text, field)
		}
		field.SetInt(int64(n))
		return nil
	}
}

func nullable(parse parser) parser {
	if parse == nil {
		return nil
	}
	return func(text string, field reflect.Value) error {
		if text == "" {
			return nil
		}
		field.Set(reflect.New(field.Type().Elem()))
		return parse(text, field.Elem())
	}
}

func (d *dialect) unescape(text string) string {
	if d.escapedFormulas {
		return unescapeFormula(text)
	}
	return text
}

func (d *dialect) parseString(text string, field reflect.Value) error {
	if !utf8.ValidString(text) {
		return errors.New(`it is not UTF-8 text; save the file as "CSV UTF-8", or make the field a []byte`)
	}
	field.SetString(d.unescape(text))
	return nil
}

func parseBool(text string, field reflect.Value) error {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		field.SetBool(true)
	case "false", "f", "no", "n", "0":
	default:
		return errors.New("it is neither true nor false")
	}
	return nil
}

func parseDuration(text string, field reflect.Value) error {
	duration, err := time.ParseDuration(text)
	field.SetInt(int64(duration))
	return err
}

// timeLayouts leaves out 01/02/2006, which is two different days in different countries.
var timeLayouts = func() (layouts []string) {
	for _, clock := range []string{"", "T15:04:05Z07:00", " 15:04:05", "T15:04:05", " 15:04:05Z07:00", " 15:04:05Z07", " 15:04", "T15:04"} {
		for _, day := range []string{"2006-1-2", "2006/1/2", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
			layouts = append(layouts, day+clock)
		}
	}
	return layouts
}()

func timeParser(layout string) parser {
	layouts := timeLayouts
	problem := errors.New("it is not a date such as 2006-01-02 15:04:05; for another spelling, tag the field, as in `layout:\"02/01/2006\"` for day first")
	if layout != "" {
		layouts, problem = []string{layout}, fmt.Errorf("it is not a date in the layout %s", layout)
	}
	// A column tends to keep to one layout, so the search starts at the last that fitted.
	current := 0
	return func(text string, field reflect.Value) error {
		target := field.Addr().Interface().(*time.Time)
		if layout == "" && parseISO(text, target) {
			return nil
		}
		for range layouts {
			if parsed, err := time.ParseInLocation(layouts[current], text, time.UTC); err == nil {
				*target = parsed
				return nil
			}
			current = (current + 1) % len(layouts)
		}
		return problem
	}
}

// parseISO respells the commonest of timeLayouts as RFC 3339, for which package
// time has a parser that is several times as quick.
func parseISO(text string, target *time.Time) bool {
	const midnight, date = "2006-01-02T00:00:00Z", len(time.DateOnly)
	hasClock := (len(text) == len(time.DateTime) || len(text) == len(midnight)) && (text[date] == ' ' || text[date] == 'T')
	if !hasClock && len(text) != date || text[4] != '-' {
		return false
	}
	spelled := []byte(midnight)
	copy(spelled, text)
	spelled[date] = 'T'
	return target.UnmarshalText(spelled) == nil
}

// numberStyle is a decimal mark and the marks that may group digits beside it.
type numberStyle struct {
	groupMarks string
	grouped    *regexp.Regexp
	toGo       *strings.Replacer
}

var numberStyles = map[string]*numberStyle{"point": newNumberStyle(".", ","), "comma": newNumberStyle(",", ".")}

func newNumberStyle(decimal, group string) *numberStyle {
	marks := group + " '\u00a0\u202f"
	replacements := []string{decimal, "."}
	for _, mark := range marks {
		replacements = append(replacements, string(mark), "")
	}
	grouped := regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([` + marks + `]\d{3})+([` + decimal + `]\d+)?$`)
	return &numberStyle{marks, grouped, strings.NewReplacer(replacements...)}
}

// goSpelling returns a number as strconv reads it, unless that takes a guess.
func (d *dialect) goSpelling(text string) (string, error) {
	if d.numbers == nil {
		if d.pointsMayGroup && strings.LastIndexByte(text, '.') == len(text)-4 && len(text) > 4 && numberStyles["comma"].grouped.MatchString(text) {
			return "", fmt.Errorf("its point could be a decimal mark or group thousands; set %s to point or comma", settings.CSVDecimalMark.Key)
		}
		return text, nil
	}
	if strings.ContainsAny(text, d.numbers.groupMarks) && !d.numbers.grouped.MatchString(text) {
		return "", fmt.Errorf("it is not a number with the decimal mark that %s names", settings.CSVDecimalMark.Key)
	}
	return d.numbers.toGo.Replace(text), nil
}

func (d *dialect) parseNumber(text string, field reflect.Value) error {
	number, err := d.goSpelling(text)
	if err != nil {
		return err
	}
	switch err := setNumber(number, field); {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("it is out of range for %v", field.Type())
	case d.numbers == nil && strings.Trim(text, "+-0123456789., '\u00a0\u202f") == "" && strings.ContainsAny(text, ", '\u00a0\u202f"):
		return fmt.Errorf("a decimal comma or a mark between thousands is read only once %s is set to comma or point", settings.CSVDecimalMark.Key)
	case field.CanFloat():
		return errors.New("it is not a plain number such as -1234.5")
	}
	return fmt.Errorf("it is not a plain whole number that fits %v", field.Type())
}

func setNumber(text string, field reflect.Value) error {
	bits := field.Type().Bits()
	if field.CanFloat() {
		value, err := strconv.ParseFloat(text, bits)
		field.SetFloat(value)
		return err
	}
	// 12.0 is whole, but 12.000 may be twelve thousand, and 1.2E+15 has lost digits.
	if whole, fraction, _ := strings.Cut(text, "."); fraction == "0" || fraction == "00" {
		text = whole
	}
	if field.CanInt() {
		value, err := strconv.ParseInt(text, 10, bits)
		field.SetInt(value)
		return err
	}
	value, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, bits)
	field.SetUint(value)
	return err
}
