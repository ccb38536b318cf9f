package chart

import (
	"errors"
	"maps"
	"regexp"
	"runtime"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// maxFrames allows some hundreds of nested calls of tpl.
const maxFrames = 5000

var (
	callsTpl      = regexp.MustCompile(`\{\{[^}]*\btpl\b`)
	errEndlessTpl = errors.New("a value or a file calls tpl on itself without end")
)

// checkRecursion finds a text that passes itself to tpl. Helm bounds include
// alone, and the stack's overflow would end the process. The texts that could do it
// get a depth check in front, for one render that is thrown away. Most charts have none.
func (p *Prepared) checkRecursion(functions template.FuncMap, run func(*helmchart.Chart, Values, template.FuncMap) (map[string]string, error)) error {
	if p.checked.Load() {
		return nil
	}
	var m marker
	trial, values := m.chart(p.chart), m.value(p.values).(Values)
	if m.marked == 0 {
		return nil
	}
	endless := false
	functions = maps.Clone(functions)
	functions["kdagCheckDepth"] = func() (string, error) {
		endless = runtime.Callers(maxFrames, make([]uintptr, 1)) > 0
		if endless {
			return "", errEndlessTpl
		}
		return "", nil
	}
	_, err := run(trial, values, functions)
	if endless {
		return err
	}
	p.checked.Store(err == nil)
	return nil // the true render reports any other error
}

// A marker copies a chart with the depth check in each text that calls tpl.
type marker struct{ marked int }

func (m *marker) text(text string) string {
	if !strings.Contains(text, "tpl") || !callsTpl.MatchString(text) {
		return text
	}
	m.marked++
	return "{{ kdagCheckDepth }}" + text
}

func (m *marker) value(value any) any {
	switch value := value.(type) {
	case string:
		return m.text(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = m.value(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[key] = m.value(field)
		}
		return fields
	}
	return value
}

func (m *marker) chart(original *helmchart.Chart) *helmchart.Chart {
	c := *original
	c.Values, c.Files = m.value(original.Values).(Values), nil
	for _, file := range original.Files {
		if !strings.HasPrefix(file.Name, "crds/") && !strings.HasSuffix(file.Name, ".md") {
			file = &common.File{Name: file.Name, Data: []byte(m.text(string(file.Data)))}
		}
		c.Files = append(c.Files, file)
	}
	c.SetDependencies()
	for _, sub := range original.Dependencies() {
		c.AddDependency(m.chart(sub))
	}
	return &c
}
