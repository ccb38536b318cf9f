package kustomize

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	// Kustomize wraps an error once for each base on the way down to it.
	throughBase = regexp.MustCompile(`(?s)^.*(?:recursed accumulation of|couldn't make target for) path '([^']*)': `)
	wrapping    = regexp.MustCompile(`(?s)accumulating (resources|components): |accumulateDirectory: "|accumulation err='|` +
		`accumulating resources from '[^']*': (?:[^']*file does not exist|'[^']*' must resolve to a file)': |': must build at directory.*`)
	// These quote a whole generator or patch, or a line as numbers, which may be a Secret's.
	quotations = regexp.MustCompile("(?s) with config: `.*`|" + `\[patch: \\*".*"\]|\[\]string\{.*\}|map\[.*\]|\[\d+( \d+)+\]`)
)

// explain records an error of kustomize's against the innermost kustomization that it names.
func (l *layer) explain(err error) {
	file, message := l.root, err.Error()
	if match := throughBase.FindStringSubmatch(message); match != nil {
		file = Origin{File: l.names.show(kustomizationOr(match[1]))}
		message = message[len(match[0]):]
	}
	message = quotations.ReplaceAllString(wrapping.ReplaceAllString(message, ""), "")
	if strings.Contains(message, "is not in or below") {
		message += "; allow it with --load-restrictor=LoadRestrictionsNone"
	}
	l.refuse(file, 0, "kustomize: "+strings.Join(strings.Fields(l.secrets.hide(message)), " "))
}

// kustomizationOr gives the kustomization in folder, or else the folder.
func kustomizationOr(folder string) string { return cmp.Or(FileIn(folder), folder) }
