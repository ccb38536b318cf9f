package helmfile

import (
	"fmt"
	"testing"
)

func TestWhereATemplatePutsASecret(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: {{ .Values.size }}":                                      "[]",
		"db:\n  user: x\n  url: ref+vault://{{ .Environment.Name }}/db":    "[[db url]]",
		"db:\r\n  'url': {{ fetchSecretValue .Values.where }}\r\nb: 1":     "[[db url]]",
		"a:\n  b: 1\n{{- if .Values.x }}\n  c: ref+echo://x\n{{- end }}":   "[[a c]]",
		"env:\n- name: A\n  value: ref+echo://x\nb: ref+echo://y":          "[[env] [b]]",
		"a:\n  {{ .Release.Name }}:\n    b: ref+echo://x":                  "[[a]]",
		"a:\n  text: |\n    key=ref+echo://x":                              "[[a text]]",
		"a:\n  {{- .Values.all | expandSecretRefs | toYaml | nindent 2 }}": "[[a]]",
		"{{- $key := fetchSecretValue .Values.x }}\na: 1\nb: {{ $key }}":   "[[b]]",
		"# ref+echo://x\ntoken: {{ .Values.api.token | quote }}":           "[[token]]",
	} {
		if got := fmt.Sprint(refsInTemplate([]byte(text), [][]string{{"api", "token"}})); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
