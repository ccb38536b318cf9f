package plain

import (
	"regexp"
	"strings"
)

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellLine joins words so that a shell reads the same words back.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
