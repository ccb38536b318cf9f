package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// An Error says why a document cannot be read.
type Error struct {
	Line    int
	Message string
	// OverLimit tells a document that costs too much from one that is malformed.
	OverLimit bool
}

// A refusal is a reason in this package's own words, and so is safe to show.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	errKey       = refusal("a key must be a string")
	errNotFinite = refusal("infinity and NaN cannot be sent to a cluster; quote the value")
	errLineEnds  = refusal("lines end in a carriage return alone; save the file with LF or CRLF")
)

var (
	errTooDeep = refusal(fmt.Sprintf("values are nested more than %d deep", MaxDepth))

	syntaxError  = regexp.MustCompile(`^yaml: (?:line (\d+): )?((?:did not find|could not find|found|mapping|block sequence|control characters) .*)$`)
	unknownAlias = regexp.MustCompile(`^yaml: unknown anchor '(.*)' referenced$`)
	// The parser counts lines from 0 in these messages, and from 1 in its scanner's.
	countedFromZero = regexp.MustCompile(`^did not find expected (key|node content|'|<document)`)
	templateAction  = regexp.MustCompile(`(?m)^[^#"'\n]*\{\{`)
)

// explain puts a parser's error in words that quote nothing of the document.
func (d *Document) explain(err error) *Error {
	line, message := d.Line, err.Error()
	var own refusal
	syntax, alias := syntaxError.FindStringSubmatch(message), unknownAlias.FindStringSubmatch(message)
	switch {
	case errors.Is(err, errTooDeep), strings.Contains(message, "exceeded max depth"):
		return d.overLimit(errTooDeep.Error())
	case errors.As(err, &own):
		return &Error{Line: line, Message: message}
	case strings.Contains(message, "excessive aliasing"):
		return d.overLimit("nearly all of the document is made of aliases")
	case alias != nil:
		line = d.lineAt(bytes.Index(d.Text, []byte("*"+alias[1])))
		message = "an alias names no anchor; quote a value that starts with *"
	case syntax != nil:
		line, message = d.syntaxLine(syntax[1], syntax[2]), syntax[2]
	case strings.Contains(message, "invalid map key"):
		message = errKey.Error()
	default:
		message = "a value does not fit its tag, its merge key or the range of a number"
	}
	if at := templateAction.FindIndex(d.Text); at != nil && (syntax == nil || d.lineAt(at[0]) <= line) {
		return &Error{Line: d.lineAt(at[0]), Message: "not valid YAML: {{ looks like a template; render it first, as with helm template"}
	}
	return &Error{Line: line, Message: "not valid YAML: " + message + d.hint(line)}
}

func (d *Document) overLimit(message string) *Error {
	return &Error{Line: d.Line, Message: message, OverLimit: true}
}

func (d *Document) syntaxLine(reported, problem string) int {
	line, err := strconv.Atoi(reported)
	if err != nil {
		return d.Line
	}
	if !countedFromZero.MatchString(problem) {
		line--
	}
	return min(d.Line+line, d.lineAt(len(d.Text)-1))
}

// hint names the usual causes that the parser's message does not.
func (d *Document) hint(line int) string {
	switch rest := bytes.TrimLeft(d.Text[d.offsetOf(line):], " "); {
	case bytes.IndexByte(d.Text, 0) >= 0:
		return "; save the file as UTF-8"
	case bytes.HasPrefix(rest, []byte("\t")):
		return "; indent with spaces, not tabs"
	case bytes.HasPrefix(rest, []byte("```")):
		return "; remove the Markdown fence"
	case bytes.ContainsRune(d.Text, '\u00A0'):
		return fmt.Sprintf("; line %d has a no-break space", d.lineAt(bytes.IndexRune(d.Text, '\u00A0')))
	}
	return ""
}
