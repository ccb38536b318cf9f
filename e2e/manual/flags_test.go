package manual_test

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	commandList    = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	flagInHelp     = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[a-z-]+)`)
	flagInMarkdown = regexp.MustCompile("[` ](--[a-z][a-z-]*|-[a-zA-Z]\\b)")
)

func TestCommandsPageHasEveryCommandAndFlag(t *testing.T) {
	prose := readPage(t, "docs/commands.md").prose
	var documented []string
	for _, match := range flagInMarkdown.FindAllStringSubmatch(prose, -1) {
		documented = append(documented, match[1])
	}
	exists := map[string]bool{}
	for queue := [][]string{nil}; len(queue) > 0; queue = queue[1:] {
		words := queue[0]
		if len(words) == 1 && !strings.Contains(prose, "`kdag "+words[0]) {
			t.Errorf("the command %s is not documented", words[0])
		}
		help := helpOf(t, words)
		for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
			for _, flag := range match[1:] {
				if exists[flag] = true; flag != "" && !slices.Contains(documented, flag) {
					t.Errorf("%s of kdag %s is not documented", flag, strings.Join(words, " "))
				}
			}
		}
		if list := commandList.FindStringSubmatch(help); list != nil {
			for line := range strings.Lines(list[1]) {
				queue = append(queue, slices.Concat(words, strings.Fields(line)[:1]))
			}
		}
	}
	for _, flag := range documented {
		if !exists[flag] {
			t.Errorf("%s is documented, and no command has it", flag)
		}
	}
}

func helpOf(t *testing.T, words []string) string {
	t.Helper()
	help, err := exec.CommandContext(t.Context(), kdag, slices.Concat(words, []string{"--help"})...).Output()
	if err != nil {
		t.Fatalf("kdag %v --help: %v", words, err)
	}
	return string(help)
}
