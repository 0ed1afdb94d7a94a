package csv

import "strings"

// looksLikeFormula reports whether a spreadsheet would run text, or would once
// its leading apostrophes were gone. Escaping those too makes it reversible.
func looksLikeFormula[Text string | []byte](text Text) bool {
	for i := range len(text) {
		if text[i] != '\'' && text[i] != ' ' {
			return strings.IndexByte("=+-@\t\r\n", text[i]) >= 0
		}
	}
	return false
}

func unescapeFormula(text string) string {
	if rest, escaped := strings.CutPrefix(text, "'"); escaped && looksLikeFormula(rest) {
		return rest
	}
	return text
}
