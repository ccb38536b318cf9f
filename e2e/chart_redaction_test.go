package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/testing/long"
)

// The chart puts a --set value, a looked-up value and a generated one into parts of a Secret's value, and repeats them everywhere else.
const leakyChart = `{{- $found := (lookup "v1" "Secret" .Release.Namespace "existing").data | default dict | dig "password" "" | b64dec }}
{{- $drawn := randAlpha 14 | lower }}{{ $_ := set .Values "all" (list .Values.given $found $drawn) }}
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {url: "db://{{ .Values.given }}/{{ .Values.host }}", drawn: "<{{ $drawn }}>"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {all: "{{ .Values.given }} {{ $found }} {{ $drawn }} {{ .Values.host }}"}
{{- if .Values.broken }}{{ fail (printf "bad %s %s %s" .Values.given $found $drawn) }}{{ end }}
{{- if .Values.crash }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: crash}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {sandbox.kdag.dev/fail: crash}}
    spec:
      restartPolicy: Never
      containers: [{name: "{{ .Values.given }}", image: a}, {name: "{{ $found }}", image: a}, {name: "{{ $drawn }}", image: a}]
{{- end }}`

func TestNoCommandShowsAChartsSecrets(t *testing.T) {
	long.Test(t)
	b := shared(t).in("planted-chart")
	l := leakCheck{bed: b}
	b.create(secret("existing", "password: "+plantedSecond))
	chart := b.tree(map[string]string{"Chart.yaml": "{apiVersion: v2, name: leaky, version: 1.0.0}", "templates/a.yaml": leakyChart,
		"templates/NOTES.txt": `Use {{ .Values.given }} {{ (lookup "v1" "Secret" .Release.Namespace "existing").data | toJson }}`})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "host: a") }))
	defer server.Close()
	values := strings.Replace(server.URL, "://", "://user:"+plantedPruned+"@", 1) + "/values.yaml?token=" + plantedDeleted
	with := func(args ...string) []string {
		return append(args, chart, "--set", "given="+plantedFirst, "--password", plantedThird, "--values", values)
	}
	l.inFormats("text json markdown", 0, with("plan", "--name", "set", "--diff"), "settings")
	outputs := []output{l.run(0, with("apply")...).has("Use (hidden)")}
	drawn := strings.Trim(b.key("db", "drawn"), "<>")
	for _, format := range []string{"text", "json", "markdown"} {
		outputs = append(outputs, l.exits(0, with("plan", "--name", "set", "--diff", "--set", "host=b", "-o", format)...).has("settings"))
	}
	saved := filepath.Join(t.TempDir(), "plan")
	outputs = append(outputs,
		l.exits(0, with("plan", "--name", "set", "--set", "host=b", "--out", saved)...),
		l.exits(0, "show", saved).has("settings"),
		l.exits(0, "apply", "-v", "--plan", saved).has("Use (hidden)"),
		l.exits(2, with("apply", "--name", "set", "--set", "broken=true")...).has("bad (hidden)"),
		l.run(1, with("apply", "--set", "crash=true")...).has("Once that is fixed", "--password '(hidden)'"),
		l.exits(0, "status", "--name", "set").has("job/crash"),
		l.run(0, "rollback", "1", "-v", "--diff").has("Use (hidden)"),
		l.exits(0, "history", "--name", "set", "-o", "json"))
	for _, out := range outputs {
		out.lacks(drawn)
	}
	b.kdag("render", "--name", "set").has(plantedFirst, plantedSecond, drawn)
}
