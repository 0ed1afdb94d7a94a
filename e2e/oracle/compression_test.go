//go:build oracle

package oracle

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/mrtest"
)

type hadoopCodec struct {
	name     string
	readOnly bool // for Weft
}

func (c hadoopCodec) class() string { return "org.apache.hadoop.io.compress." + c.name + "Codec" }

// Hadoop's jars hold all its codecs but zstd, which needs a native library.
var codecs = []hadoopCodec{{name: "Default"}, {name: "Gzip"}, {name: "Snappy"}, {name: "Lz4"}, {name: "BZip2", readOnly: true}}

var copyPairs = mr.New("copy", mr.Read(format.KeyValueLines), nil)

// largePairs fills several blocks of every codec, and has a line that is longer
// than a block and does not shrink.
func largePairs() string {
	d := newDice(8)
	noise := strings.NewReplacer("\n", "", "\r", "").Replace(d.bytes(400_000))
	line := func() string { return d.word() + "\t" + repeat(d.IntN(9), d.word) + "\n" }
	return repeat(10_000, line) + "noise\t" + noise + "\n" + repeat(10_000, line)
}

func TestCompressedText(t *testing.T) {
	for name, plain := range map[string]string{"large": largePairs(), "empty": ""} {
		for _, c := range codecs {
			t.Run(name+"/"+c.name, func(t *testing.T) {
				input, packed, unpacked := files{"pairs": plain}, conf{reducers: 0, compress: true, codec: c.class()}, conf{reducers: 0}
				theirs := runHadoop(t, "key-value", input, packed).files
				wantText(t, "Hadoop's file", runWeft(t, copyPairs, theirs, unpacked).Text(), plain)

				part := theirs.names()[0]
				twice := files{part: theirs[part] + theirs[part]}
				wantText(t, "Hadoop's file joined to itself", runWeft(t, copyPairs, twice, unpacked).Text(), plain+plain)
				if c.readOnly {
					return
				}
				ours := files(runWeft(t, copyPairs, input, packed).Files)
				if !slices.Equal(ours.names(), theirs.names()) {
					t.Errorf("got the files %q, want %q", ours.names(), theirs.names())
				}
				wantText(t, "our file", runHadoop(t, "key-value", ours, unpacked).files.joined(), plain)
			})
		}
	}
}

func TestRandomizedBzip2IsRefusedRatherThanMisread(t *testing.T) {
	input := files{"pairs": strings.Repeat("the same\tagain\n", 5000)}
	theirs := runHadoop(t, "key-value", input, conf{reducers: 0, compress: true, codec: hadoopCodec{name: "BZip2"}.class()}).files
	if _, err := mrtest.Try(t, copyPairs, options(theirs, nil)...); err == nil || !strings.Contains(err.Error(), "randomized blocks") {
		t.Errorf("got %v, want an error that names the cause", err)
	}
	wantText(t, "what the error advises", runTool(t, "", theirs.joined(), "bzip2", "-d"), input["pairs"])
}

func TestZstdText(t *testing.T) {
	for _, plain := range []string{largePairs(), ""} {
		theirs := files{"pairs.zst": runTool(t, "", plain, "zstd", "-9")}
		wantText(t, "the tool's file", runWeft(t, copyPairs, theirs, conf{reducers: 0}).Text(), plain)

		ours := runWeft(t, copyPairs, files{"pairs": plain}, conf{reducers: 0, codec: hadoopCodec{name: "ZStandard"}.class()})
		wantText(t, "our file", runTool(t, "", ours.Files["part-m-00000.zst"], "zstd", "-d"), plain)
	}
}

func runTool(t *testing.T, dir, stdin, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(stdout)
}
