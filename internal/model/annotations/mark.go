package annotations

import "strings"

// A Mark is the code for why an object is kept: one of the constants, or the annotation or label as KEY=VALUE.
// Records store it, so a code never changes. The zero value is no mark.
type Mark string

// The marks that are not annotations.
const (
	InConfig    Mark = "config"     // a Config's keep selects the object
	InChartCRDs Mark = "chart-crds" // the object is in a chart's crds folder
)

// markOf returns the Mark for an annotation or a label.
func markOf(key, value string) Mark { return Mark(key + "=" + value) }

// Key returns the annotation or the label, or "" for any other mark.
func (m Mark) Key() string { return string(m[:max(0, strings.Index(string(m), "="))]) }

// Reason says in words why the object is kept.
func (m Mark) Reason() string {
	switch m {
	case "":
		return ""
	case InConfig:
		return "the Config keeps it"
	case InChartCRDs:
		return "marked as part of a chart's crds folder"
	}
	return "marked " + strings.Replace(strings.TrimSuffix(string(m), "="), "=", ": ", 1)
}
