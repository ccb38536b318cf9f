package chart

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// Mentions tells whether a word is where a template could ask about it. If it is not, no render depends on it.
func (p *Prepared) Mentions(word string) bool {
	found, known := p.mentioned.Load(word)
	if !known {
		found = bytes.Contains(p.logic, []byte(word))
		p.mentioned.Store(word, found)
	}
	return found.(bool)
}

// logicOf appends a chart's values, its named templates, and the actions of its other files.
// The rest of a template is only ever printed.
func logicOf(c *helmchart.Chart, logic []byte) []byte {
	values, _ := json.Marshal(c.Values) // they came from YAML by way of JSON
	logic = append(logic, values...)
	for _, file := range slices.Concat(c.Templates, c.Files) {
		if strings.HasPrefix(file.Name, "crds/") || strings.HasSuffix(file.Name, ".md") {
			continue
		}
		known := len(logic)
		for _, rest := range bytes.Split(file.Data, []byte("{{"))[1:] {
			logic = append(logic, rest[:max(0, bytes.LastIndex(rest, []byte("}}")))]...)
		}
		if bytes.Contains(logic[known:], []byte("define")) {
			logic = append(logic[:known], file.Data...)
		}
	}
	for _, sub := range c.Dependencies() {
		logic = logicOf(sub, logic)
	}
	return logic
}

// MayDefineKinds tells whether the templates look as if they make CRDs.
func (p *Prepared) MayDefineKinds() bool { return mayDefineKinds(p.chart) }

func mayDefineKinds(c *helmchart.Chart) bool {
	return slices.ContainsFunc(c.Dependencies(), mayDefineKinds) || slices.ContainsFunc(c.Templates, func(file *common.File) bool {
		return bytes.Contains(file.Data, []byte("kind: CustomResourceDefinition"))
	})
}
