package chart

import (
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// The functions that instrument adds to a template. No chart has a reason to use these names.
const (
	stepFunction = "kdagStep"
	textFunction = "kdagText"
)

// instrument makes a template call stepFunction in each pass of a loop and in each call of a named template,
// and pass each text for tpl through textFunction. It changes neither the output nor the line numbers.
// Go's templates cannot be stopped from outside, so this is how they are held to limits.
func instrument(text string) string {
	var out strings.Builder
	for {
		start := strings.Index(text, "{{")
		if start < 0 {
			return out.String() + text
		}
		end := start + actionLength(text[start:])
		action := text[start:end]
		body := strings.TrimLeft(strings.TrimPrefix(action[2:], "-"), " \t\r\n")
		out.WriteString(text[:start])
		if strings.HasPrefix(body, "/*") || !strings.Contains(body, "tpl") {
			out.WriteString(action)
		} else {
			out.WriteString(wrapTplTexts(action))
		}
		if word := body[:len(body)-len(strings.TrimLeftFunc(body, unicode.IsLetter))]; word == "range" || word == "define" || word == "block" {
			out.WriteString("{{" + stepFunction)
			if strings.HasSuffix(action, "-}}") {
				out.WriteString(" -")
			}
			out.WriteString("}}")
		}
		text = text[end:]
	}
}

// actionLength returns the length of the action that a text starts with. An action that never ends takes all the rest.
func actionLength(text string) int {
	for i := 2; i < len(text); {
		if strings.HasPrefix(text[i:], "}}") {
			return i + 2
		}
		i += tokenLength(text[i:])
	}
	return len(text)
}

// tokenLength returns the length of the quoted text or the comment that a text starts with, or else 1.
func tokenLength(text string) int {
	if strings.HasPrefix(text, "/*") {
		if end := strings.Index(text, "*/"); end >= 0 {
			return end + 2
		}
	}
	if quote := text[0]; quote == '"' || quote == '\'' || quote == '`' {
		for i := 1; i < len(text); i++ {
			if text[i] == quote {
				return i + 1
			}
			if text[i] == '\\' && quote != '`' {
				i++
			}
		}
	}
	return 1
}

// wrapTplTexts turns each "tpl TEXT" in an action into "tpl (kdagText TEXT)".
func wrapTplTexts(action string) string {
	const spaces = " \t\r\n"
	for i := 1; i+4 < len(action); i += tokenLength(action[i:]) {
		if !strings.HasPrefix(action[i:], "tpl") || !strings.ContainsAny(action[i-1:i], spaces+"({|=") || !strings.ContainsAny(action[i+3:i+4], spaces) {
			continue
		}
		from := len(action) - len(strings.TrimLeft(action[i+3:], spaces))
		to, depth := from, 0
		for to < len(action) && (depth > 0 || !strings.ContainsAny(action[to:to+1], spaces+")|}")) {
			depth += strings.Count(action[to:to+1], "(") - strings.Count(action[to:to+1], ")")
			to += tokenLength(action[to:])
		}
		if to > from && action[from:to] != "-" {
			action = action[:from] + "(" + textFunction + " " + action[from:to] + ")" + action[to:]
		}
	}
	return action
}

// instrumentChart changes the templates of a chart that was just loaded, and those of its subcharts.
func instrumentChart(c *helmchart.Chart) {
	c.Templates = slices.Clone(c.Templates) // two aliases of a subchart share the list
	for i, file := range c.Templates {
		c.Templates[i] = &common.File{Name: file.Name, Data: []byte(instrument(string(file.Data)))}
	}
	for _, sub := range c.Dependencies() {
		instrumentChart(sub)
	}
}
