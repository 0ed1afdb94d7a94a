package streaming

import (
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

// partitioner returns the hash by which Hadoop would choose a key's reducer.
func partitioner(conf settings.Conf, numbered bool) (func(key []byte) int32, error) {
	byFields, err := choose(settings.PartitionerClass, conf, map[string]bool{"HashPartitioner": false, "KeyFieldBasedPartitioner": true})
	switch {
	case err != nil:
		return nil, err
	case byFields:
		return fieldHash(conf)
	case numbered:
		return numberHash, nil
	}
	return func(key []byte) int32 { return mr.HashText(1, key) }, nil
}

func fieldHash(conf settings.Conf) (func(key []byte) int32, error) {
	specs, err := parseKeySpecs(settings.PartitionerOptions, conf)
	if fields := settings.PartitionerFields.Get(conf); fields > 0 {
		specs, err = []keySpec{{firstField: 1, firstByte: 1, lastField: fields}}, nil
	}
	if len(specs) == 0 {
		return stringHash, err
	}
	separator := []byte(settings.KeyFieldSeparator.Get(conf))
	return func(key []byte) (hash int32) {
		if !utf8.Valid(key) {
			// Hadoop takes the key through a Java string, which replaces such bytes.
			key = []byte(string([]rune(string(key))))
		}
		for i := range specs {
			part, _ := specs[i].cut(key, separator)
			hash = mr.HashText(hash, part)
		}
		return hash
	}, nil
}

// stringHash is that of Java's String.
func stringHash(key []byte) (hash int32) {
	for _, r := range string(key) {
		if utf16.RuneLen(r) == 2 {
			high, low := utf16.EncodeRune(r)
			hash, r = 31*hash+high, low
		}
		hash = 31*hash + r
	}
	return hash
}

// numberHash is that of Hadoop's LongWritable.
func numberHash(key []byte) int32 {
	n, _ := strconv.ParseInt(string(key), 10, 64)
	return int32(n)
}
