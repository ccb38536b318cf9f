package chart

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	location   = regexp.MustCompile(`([^\s():"]+/templates/[^():"\n]+):(\d+)(?::\d+)?`)
	ownMessage = regexp.MustCompile(`(?s)^(?:parse|execution) error (?:at|in) \([^)]*\): (.*)`)
	expression = regexp.MustCompile(`(?s)^.* at <(.*?)>:\s+(.*)$`)
	selfCall   = regexp.MustCompile(`nested reference name: ([^:\s]+)|exceeded maximum template depth`)
	// The text that tpl was given may hold a password.
	tplText = regexp.MustCompile(`(?s)(?:cannot parse template|error during tpl function execution for) "(?:[^"\\]|\\.)*":?`)

	wrappedText = regexp.MustCompile(`\(` + textFunction + ` ([^()]*)\)`)
)

// explain turns Helm's account of a failed render into a fault at the innermost template. exceeded is the limit that stopped it, or nil.
func (p *Prepared) explain(err, exceeded error) *Error {
	text := wrappedText.ReplaceAllString(err.Error(), "$1")
	message := text
	if own := ownMessage.FindStringSubmatch(text); own != nil {
		message = own[1]
	} else if parts := expression.FindStringSubmatch(tplText.ReplaceAllString(text, "")); parts != nil {
		message = "at <" + parts[1] + ">: " + parts[2]
	}
	if name := selfCall.FindStringSubmatch(text); name != nil {
		message = strings.Join(strings.Fields("the template "+name[1]+" includes itself without end"), " ")
	} else if exceeded != nil {
		message = exceeded.Error()
	}
	fault := &Error{File: p.source.Shown, Message: strings.Join(strings.Fields(message), " ")}
	places := location.FindAllStringSubmatch(text, -1)
	if len(places) == 0 {
		return fault
	}
	first, last := places[0], places[len(places)-1]
	fault.File = p.Path(last[1])
	fault.Line, _ = strconv.Atoi(last[2]) // it is all digits
	if first[1] != last[1] {
		fault.Message += fmt.Sprintf(" (from %s:%s)", p.Path(first[1]), first[2])
	}
	return fault
}
