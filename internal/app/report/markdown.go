package report

import (
	"strings"

	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
)

// A forge finds mentions and issue numbers after it has read the escapes, so
// those are broken with a space of no width.
var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "://", `\://`, "@", "@&#8203;", "#", "#&#8203;",
)

// prose makes untrusted text inert, for use after the start of a line.
func prose(untrusted string) string { return markdownEscapes.Replace(plain.Line(untrusted)) }

// code puts untrusted text in a code span that it cannot close.
func code(untrusted string) string {
	text := plain.Line(untrusted)
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

func codeName(id object.ID) string {
	if isGroup(id) {
		return code("[" + id.Short() + "]")
	}
	return code(id.Short())
}

// fenceFor gives a run of backticks that is longer than any in text.
func fenceFor(text string, least int) string {
	run := 0
	for _, r := range text {
		if r != '`' {
			run = 0
			continue
		}
		run++
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// block prints untrusted text as a code block that it cannot close.
func (p *page) block(margin, language, untrusted string) {
	fence := fenceFor(untrusted, 3)
	p.printf("%s%s%s", margin, fence, language)
	p.quote(margin, untrusted)
	p.printf("%s%s", margin, fence)
}
