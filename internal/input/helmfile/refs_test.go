package helmfile

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

// secretPaths gives the sorted paths at which a template puts a secret, in a folder with a few files and an environment with one ref+ value.
func secretPaths(template string) []string {
	files := map[string]string{"parts/prod.yaml": "queue:\n  url: ref+echo://x\n  size: 1", "part.gotmpl": "key: {{ .Values.api.token }}",
		"_helpers.tpl": `{{ define "db" }}` + "user: x\nurl: ref+echo://x" + `{{ end }}{{ define "name" }}web{{ end }}` +
			`{{ define "outer" }}inner: {{- include "db" . | nindent 2 }}{{ end }}{{ define "again" }}{{ include "again" . }}{{ end }}`}
	read := func(pattern string) (texts []string) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if matches, _ := path.Match(pattern, name); matches {
				texts = append(texts, files[name])
			}
		}
		return texts
	}
	search := func(name string) (found searchResult) {
		if pathsFor(name).MatchString("/repository/parts/prod.yaml") {
			found.texts = []string{files["parts/prod.yaml"]}
		}
		return found
	}
	environment := map[string]any{"size": 3, "plain": map[string]any{"k": "v"},
		"part": "parts/prod.yaml", "api": map[string]any{"token": "ref+echo://x", "host": "h"}}
	var paths []string
	for _, outline := range outlines(template, environmentData{"prod", environment}, templateFiles{read, search}) {
		for _, secret := range findInOutline(outline, secretRef) {
			paths = append(paths, "/"+strings.Join(secret.place.path(), "/"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

func TestWhereATemplatePutsASecret(t *testing.T) {
	t.Setenv("KDAG_TEST_REF", "ref+echo://x")
	for text, want := range map[string]string{
		"a: 1\nb: {{ .Values.size }}\nc: {{ .Values.api.host }}":                                                  "[]",
		"db:\n  user: x\n  url: ref+vault://{{ .Environment.Name }}/db":                                           "[/db/url]",
		"\ufeffdb:\r\n  'url': {{ fetchSecretValue .Values.where }}\r\nb: 1":                                      "[/db/url]",
		"a:\n  b: 1\n{{- if .Values.x }}\n  c: ref+echo://x\n{{- end }}":                                          "[/a/c]",
		"env:\n- name: A\n  value: ref+echo://x\nb: ref+echo://y":                                                 "[/b /env]",
		"a:\n  {{ .Release.Name }}:\n    b: ref+echo://x":                                                         "[/a]",
		"a:\n  text: |\n    key=ref+echo://x":                                                                     "[/a/text]",
		"a:\n  {{- .Values.all | expandSecretRefs | toYaml | nindent 2 }}":                                        "[/a]",
		"a:\n  b: 1\n{{ .Values.all | expandSecretRefs | toYaml }}":                                               "[/]",
		"{{- $key := fetchSecretValue .Values.x }}\na: 1\nb: {{ $key }}":                                          "[/b]",
		"# ref+echo://x\ntoken: {{ .Values.api.token | quote }}":                                                  "[/token]",
		"{{ if .Values.api.token }}\na: 1\n{{ end }}":                                                             "[]",
		"{{ if .Values.x }}\na:\n{{ else }}\nb:\n{{ end }}\n  c: ref+echo://x":                                    "[/a/c /b/c]",
		"x:\n  {{ if .Values.x }}a{{ else }}b{{ end }}: ref+echo://x":                                             "[/x]",
		"a:\n  {{- toYaml .Values.api | nindent 2 }}":                                                             "[/a/token]",
		"{{ with .StateValues.api }}\na: {{ .token }}\nb: {{ .host }}\n{{ end }}":                                 "[/a]",
		"a:\n{{ range $k, $v := .Values.api }}\n  {{ $k }}: {{ $v }}\n{{ end }}":                                  "[/a/token]",
		"{{ range list .Values.api .Values.plain }}\na: {{ .host }}\nb: {{ .token }}\n{{ end }}":                  "[/b]",
		"a: {{ index .Values `api` `token` }}\nb: {{ .Values | get `api.host` `` }}":                              "[/a]",
		"a: {{ .Environment.Values | getOrNil `api.token` }}":                                                     "[/a]",
		"{{ $d := dict }}{{ $_ := set $d `k` .Values.api.token }}a: {{ $d.k }}":                                   "[/a]",
		"{{ $v := .Values.api.token }}{{ if .x }}{{ $v = 1 }}{{ end }}a: {{ $v }}":                                "[/a]",
		"a: {{ requiredEnv `KDAG_TEST_REF` }}\nb: {{ env `HOME` }}":                                               "[/a]",
		"a:\n  {{- include `db` . | nindent 2 }}\nb: {{ include `name` . }}":                                      "[/a/url]",
		"a:\n  b: 1\n{{ template `outer` . }}":                                                                    "[/inner/url]",
		"a:\n{{ include .Values.which nil | indent 2 }}":                                                          "[/a/inner/url /a/url]",
		"a: {{ include `again` .Values.api }}\nb: {{ include `again` 1 }}":                                        "[/a]",
		"{{ readFile (printf `parts/%s.yaml` .Environment.Name) }}":                                               "[/queue/url]",
		"a:\n  {{- readFile .Values.part | nindent 2 }}":                                                          "[/a/queue/url]",
		"a:\n  {{- readFile `parts/prod.yaml` | fromYaml | toYaml | nindent 2 }}":                                 "[/a/queue/url]",
		"a: {{ tpl (toString .x) . }}\nb: {{ tpl (toString .x) 1 }}":                                              "[/a]",
		"a: {{ exec `pass` (list `db`) | trim }}\nb: {{ envExec (dict) `./get.sh` (list) }}\nc: 1":                "[/a /b]",
		"a: {{ exec `git` (list `rev-parse` `HEAD`) }}\nb: {{ exec `/bin/date` (list) }}":                         "[]",
		"a: {{ exec `git` (list `show` `x:y`) }}\nb: {{ exec `basename` (list .Values.api.token) }}":              "[/a /b]",
		"a:\n  {{- exec `sops` (list `-d` `x`) | nindent 2 }}\nb: 1":                                              "[/a]",
		"a:\n  b: |\n    x\n    # {{ fetchSecretValue `x` }}\n  c: 1":                                             "[/a/b]",
		"a:\n- >-\n  #{{ fetchSecretValue `x` }}\nb: \"x\n  #ref+echo://x\"":                                      "[/a /b]",
		"a:\n  b: 1\n  # c: ref+echo://x\n# d\n  e: ref+echo://x":                                                 "[/a/e]",
		"{{ readFile (print `parts/` .Environment.Name `.yaml`) }}":                                               "[/queue/url]",
		"{{ range readDir `parts` }}{{ readFile . }}{{ end }}":                                                    "[/queue/url]",
		"a: ref+{{ .Release.Name }}://db":                                                                         "[/a]",
		"{{ $_ := set .Values.api `k` (fetchSecretValue `x`) }}a: {{ .Values.api.k }}\nb: {{ .Values.api.host }}": "[/a]",
		"{{ $_ := .Values | setValueAtPath `db.k` `ref+echo://x` }}a: {{ .Values.db.k }}":                         "[/a]",
		"{{ $d := fromJson `{}` }}{{ $_ := mergeOverwrite $d .Values.api }}a: {{ $d.token }}":                     "[/a]",
		"a: {{ (dict (print `k` .x) .Values.api.token).k1 }}":                                                     "[/a]",
		"{{ $v := .Values.api.token }}{{ if .x }}{{ $v := 1 }}{{ end }}a: {{ $v }}":                               "[/a]",
		"{{ $v := .Values.api.token }}{{ range $v := .x }}{{ end }}a: {{ $v }}":                                   "[/a]",
		"{{ $_ := set . `root` . }}a: {{ .Values.size }}":                                                         "[]",
		"a: {{- include `db` . | nindent (add 1 1) }}":                                                            "[/]",
		"{{ if .a }}\na:\n{{ else if .b }}\nb:\n{{ else }}\nc:\n{{ end }}\n  d: ref+echo://x":                     "[/a/d /b/d /c/d]",
		"{{ tpl (toYaml .Values.plain) . }}\na: {{ dig `plain` `k` `` .Values }}":                                 "[]",
		"a: {{ (dict `root` .).root.Values.size }}\nb: {{ (.Values.api | default dict).host }}":                   "[]",
		"{{ `# ref+echo://x\na: 1` | fromYaml | toYaml }}":                                                        "[]",
		"a: 'x'\n  # b: {{ exec `pass` (list `x`) }}\nc: {{ exec `git` (list `-C` `x` `describe`) }}":             "[]",
		"a: {{ readFile (print (exec `./file.sh` (list)) `.yaml`) }}":                                             "[/ /a/url]",
		"{{ tpl (readFile `part.gotmpl`) . }}":                                                                    "[/key]",
		"{{ define `own` }}ref+echo://x{{ end }}a: {{ include `own` . | quote }}\nb: text":                        "[/a]",
	} {
		if got := fmt.Sprint(secretPaths(text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestASecretInAFileWhoseNameIsComputed(t *testing.T) {
	const content = " | nindent 2 }}"
	for template, canReadIt := range map[string]bool{
		"{{ readFile (printf `parts/%s.yaml` .Release.Name)" + content:                                                            true,
		"{{ range list `none.yaml` .Values.part }}{{ readFile ." + content + "{{ end }}":                                          true,
		"{{ range dict `k` (dict `file` .Values.part) }}{{ readFile .file" + content + "{{ end }}":                                true,
		"{{ range (fromYaml `l: []`).l | default (list .Values.part) }}{{ readFile ." + content + "{{ end }}":                     true,
		"{{ range .Values.missing }}{{ readFile ." + content + "{{ end }}":                                                        true,
		"{{ readFile (lower .Values.part)" + content:                                                                              true,
		"{{ readFile (printf `./%s.yaml` (lower `parts/prod`))" + content:                                                         true,
		"{{ readFile (printf `%s/parts/prod.yaml` (exec `pwd` (list)))" + content:                                                 true,
		"{{ readFile (env `KDAG_TEST_UNSET` | default `parts/prod.yaml`)" + content:                                               true,
		"{{ $f := .Values.part }}{{ if .x }}{{ $f = `none.yaml` }}{{ end }}{{ readFile $f" + content:                              true,
		"{{ $l := list .Values.part }}{{ if .x }}{{ $l = list `x` }}{{ end }}{{ range $l }}{{ readFile ." + content + "{{ end }}": true,
		"{{ $d := dict `f` `none.yaml` }}{{ $_ := set $d `f` .Values.part }}{{ readFile $d.f" + content:                           true,
		"{{ range merge (dict) (dict `g` .Values.part) }}{{ readFile ." + content + "{{ end }}":                                   true,
		"{{ $d := dict `f` `none.yaml` }}{{ $_ := set $d `g` .Values.part }}{{ readFile $d.f" + content:                           false,
		"{{ range .Values.plain }}{{ readFile ." + content + "{{ end }}":                                                          false,
		"{{ range (fromYaml `l: []`).l }}{{ readFile .path" + content + "{{ end }}":                                               false,
		"{{ readFile (printf `%s.json` (lower .Values.part))" + content:                                                           false,
		"{{ readFile (printf `%s.yaml` .Release.Name)" + content:                                                                  false,
	} {
		paths := secretPaths("b: 1\na: " + template)
		if slices.Contains(paths, "/a/queue/url") != canReadIt || slices.Contains(paths, "/a") || slices.Contains(paths, "/") {
			t.Errorf("%q: got %s", template, paths)
		}
	}
}

func TestATemplatePastTheLimitIsAllSecret(t *testing.T) {
	text := "{{ define `t40` }}a: 1\n{{ end }}{{ include `t0` . }}"
	for i := range 40 {
		text += fmt.Sprintf("{{ define `t%d` }}{{ include `t%d` . }}{{ include `t%[2]d` . }}{{ end }}", i, i+1)
	}
	if got := fmt.Sprint(secretPaths(text)); got != "[/]" {
		t.Errorf("got %s", got)
	}
}

func FuzzOutline(f *testing.F) {
	f.Add("{{ range $k, $v := .Values.api }}{{ printf `%s` $k | nindent 2 }}{{ else }}{{ tpl (readFile `part.gotmpl`) $ }}{{ end }}")
	f.Add("a: {{ index (include `outer` .).x 1 | get `a.b` }}")
	f.Add("{{ $d := dict `a` . | merge (fromYaml `b: 1`) }}{{ set $d `c` $d | setValueAtPath `a.b` 1 | dig `a` 1 | default 1 | toYaml }}")
	f.Fuzz(func(t *testing.T, text string) {
		// Whatever follows it, the first key is a secret.
		if paths := secretPaths("first: ref+echo://x\n" + text); !slices.Contains(paths, "/first") && !slices.Contains(paths, "/") {
			t.Errorf("got %q", paths)
		}
	})
}
