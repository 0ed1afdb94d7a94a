package streaming

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/mrruntime/settings"
)

// keySpec is one -k option: a part of a key, and how it sorts. All count from 1.
type keySpec struct {
	firstField, firstByte int
	// A lastField of 0 is the key's end, and a lastByte of 0 the field's.
	lastField, lastByte int
	numeric, reverse    bool
}

var keyOption = lazy.Regexp(`^-k(\d{1,9})(?:\.(\d{1,9}))?([nr]*)(?:,(\d{1,9})(?:\.(\d{1,9}))?([nr]*))?$`)

// parseKeySpecs reads options such as "-n -k2,2 -k1.3r". Like Hadoop, it ignores
// any word that is not -k…, -n, -r or -nr, since jobs have come to depend on that.
func parseKeySpecs(setting settings.Setting[string], conf settings.Conf) ([]keySpec, error) {
	options := setting.Get(conf)
	var specs []keySpec
	whole := keySpec{firstField: 1, firstByte: 1}
	words := strings.Fields(options)
	for i, word := range words {
		if word == "-k" && i+1 < len(words) {
			word += words[i+1]
		}
		if word == "-n" || word == "-r" || word == "-nr" {
			whole.setFlags(word)
		} else if strings.HasPrefix(word, "-k") {
			spec, valid := parseKeySpec(word)
			if !valid {
				return nil, fmt.Errorf("%s has %.100q, but a key is -kFIELD[.BYTE][nr][,FIELD[.BYTE][nr]], counted from 1", setting.Key, word)
			}
			specs = append(specs, spec)
		}
	}
	for i, spec := range specs {
		if !spec.numeric && !spec.reverse {
			specs[i].numeric, specs[i].reverse = whole.numeric, whole.reverse
		}
	}
	if len(specs) == 0 && options != "" {
		return []keySpec{whole}, nil
	}
	return specs, nil
}

func parseKeySpec(word string) (spec keySpec, valid bool) {
	match := keyOption().FindStringSubmatch(word)
	if match == nil {
		return spec, false
	}
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // none is 0
		return n
	}
	spec = keySpec{firstField: number(match[1]), firstByte: number(cmp.Or(match[2], "1")), lastField: number(match[4]), lastByte: number(match[5])}
	spec.setFlags(match[3] + match[6])
	return spec, spec.firstField > 0 && spec.firstByte > 0
}

func (s *keySpec) setFlags(flags string) {
	s.numeric = s.numeric || strings.Contains(flags, "n")
	s.reverse = s.reverse || strings.Contains(flags, "r")
}

// cut returns the spec's part of a key. It is missing if it would start at the
// key's end or past it. Counting bytes may go on into later fields.
func (s *keySpec) cut(key, separator []byte) (part []byte, found bool) {
	start := fieldStart(key, separator, s.firstField)
	if start < 0 || start+s.firstByte > len(key) {
		return nil, false
	}
	last, end := start, len(key)
	if s.lastField != s.firstField {
		last = fieldStart(key, separator, s.lastField)
	}
	if start += s.firstByte - 1; s.lastField > 0 && last >= 0 {
		if s.lastByte > 0 {
			end = min(last+s.lastByte, end)
		} else if length := bytes.Index(key[last:], separator); length >= 0 {
			end = last + length
		}
	}
	return key[start:max(start, end)], true
}
