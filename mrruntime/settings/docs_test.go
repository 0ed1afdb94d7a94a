package settings

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table in docs/configuration.md")

const (
	docsPath  = "../../docs/configuration.md"
	tableHead = "| Key | Default | Meaning |\n|---|---|---|\n"
)

func TestDocsListEverySetting(t *testing.T) {
	content, err := os.ReadFile(docsPath)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(content), tableHead)
	want := prose + tableHead
	for _, row := range Table() {
		fallback, named := map[string]string{"": "none", "\t": "tab"}[row.Default]
		if !named {
			fallback = "`" + row.Default + "`"
		}
		want += fmt.Sprintf("| `%s` | %s | %s |\n", row.Key, fallback, strings.ReplaceAll(row.Doc, "|", `\|`))
	}
	if *update {
		if err := os.WriteFile(docsPath, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if string(content) != want {
		t.Error("docs/configuration.md is stale: run go test ./mrruntime/settings -update")
	}
}
