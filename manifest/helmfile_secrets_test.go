package manifest_test

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"kdag.dev/kdag/internal/model/redact"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/manifest"
)

func TestARefValueInATemplateOfValuesIsHidden(t *testing.T) {
	corpus.Program(t, "helmfile")
	chart("web", "templates/a.yaml", showing(".Values")).and(files{"direct": "first-from-a-store", "passed": "second-from-a-store",
		"helper": "third-from-a-store", "_helpers.tpl": `{{ define "cache" }}url: ref+file://helper{{ "\n" }}host: a-plain-host{{ end }}`,
		"block": "fifth-from-a-store", "read": "fourth-from-a-store", "default.part": "queue: ref+file://read",
		"values.yaml.gotmpl": "db:\n  url: ref+file://direct\n  host: {{ .Environment.Name }}-host\nlink: {{ .Values.link }}\n" +
			"config: |\n  key: {{ fetchSecretValue \"ref+file://block\" }}\n  other: 1\n" +
			"cache:\n  {{- include \"cache\" . | nindent 2 }}\n{{ readFile (printf \"%s.part\" .Environment.Name) }}",
		"helmfile.yaml.gotmpl": "environments: {default: {values: [{link: 'ref+file://passed'}]}}\n---\n" +
			"releases: [{name: web, chart: ./web, values: [values.yaml.gotmpl]}]",
	}).enter(t)
	hider := redact.New(nil, loadPaths(t, "helmfile.yaml.gotmpl").Objects[0].Release.Hidden)
	for value, want := range map[string]bool{"first-from-a-store": true, "second-from-a-store": true, "third-from-a-store": true,
		"fourth-from-a-store": true, "key: fifth-from-a-store": true, "default-host": false, "a-plain-host": false} {
		if shown := hider.Hide(value); (shown != value) != want {
			t.Errorf("%s is shown as %q", value, shown)
		}
	}
}

// In each case, every value that starts with "secret-" is fetched, and every one that starts with "plain-" is written in a file.
func TestWhatAHelmfileFetchesIsHidden(t *testing.T) {
	corpus.Program(t, "helmfile")
	const (
		first   = `{{ exec "echo" (list "secret-1") | trim }}`
		second  = `{{ fetchSecretValue "ref+echo://secret-2" }}`
		release = "releases:\n- name: web\n  chart: ./web\n"
		patch   = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  b: plain-1\n  a: "
		passOn  = release + "  values: [all.gotmpl]"
	)
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"e.yaml.gotmpl": {Data: []byte("a: " + first + "\nb: plain-1")}, "v.yaml": {Data: []byte("c: ref+echo://secret-2\nd: plain-2")}}))
	defer server.Close()
	onlyPlain := []string{"the file of another environment", "a repository's password", "a computed name and no secret"}
	elsewhere := t.TempDir()
	for name, text := range map[string]string{"far.yaml": "a: ref+echo://secret-1", "far.tpl": "a: " + first} {
		if err := os.WriteFile(filepath.Join(elsewhere, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("KDAG_TEST_FOLDER", elsewhere)
	deferred := "{{`" + first + "`}}"
	for name, test := range map[string]files{
		"a values file": {"": release + "  values: [v.gotmpl]", "v.gotmpl": "a: " + first + "\nb: plain-1\nc: |\n  # " + second},
		"values in place": {"": release + "  values:\n  - a: " + first + "\n    b: plain-1\n    env:\n    - name: A\n      value: " + second +
			"\n    - name: B\n      value: plain-2\n- name: other\n  chart: ./web\n  values:\n  - a: plain-3"},
		"one line":          {"": "releases: [{name: web, chart: ./web, values: [{a: '" + first + "'}], set: [{name: b, value: '" + second + "'}]}]"},
		"set":               {"": release + "  set:\n  - name: a[0] # the password\n    value: " + first + "\n  - name: b\n    value: plain-1"},
		"a second pass":     {"": release + "  valuesTemplate:\n  - a: '" + deferred + "'\n    b: plain-1"},
		"a shared template": {"": "templates:\n  all:\n    values:\n    - a: " + first + "\n      b: plain-1\n" + release + "  inherit: [{template: all}]"},
		"an environment": {"": "environments:\n  default:\n    values:\n    - a: " + first + "\n      b: plain-1\n    - e.gotmpl\n" +
			"  other:\n    values:\n    - b: " + first + "\n---\n" + passOn, "e.gotmpl": "c: " + second + "\nd: plain-2"},
		"the base of an earlier document": {"": "bases: [first.yaml]\n---\nbases: [second.gotmpl]\n---\n" + passOn,
			"first.yaml": "environments: {default: {values: [e.gotmpl]}}", "e.gotmpl": "a: " + first + "\nb: plain-1", "second.gotmpl": "values:\n- c: " + second},
		"a sub-helmfile":   {"": "helmfiles:\n- path: sub.gotmpl\n  values:\n  - a: " + first + "\n    b: plain-1", "sub.gotmpl": passOn},
		"a patch in place": {"": release + "  strategicMergePatches:\n  - " + strings.ReplaceAll(patch, "\n", "\n    ") + first},
		"files of patches": {"": release + "  strategicMergePatches: [p.yaml]\n  jsonPatches: [j.gotmpl]", "p.yaml": patch + "ref+echo://secret-2",
			"j.gotmpl": "target: {kind: ConfigMap, name: web}\npatch:\n- op: add\n  path: /data/c\n  value: " + first},
		"ref+ in a patch in place": {"": release + "  strategicMergePatches:\n  - " + strings.ReplaceAll(patch, "\n", "\n    ") + "ref+echo://secret-1"},
		"an alias of an environment": {"": "environments:\n  prod: &all\n    values:\n    - a: " + first +
			"\n      b: plain-1\n  default: *all\n---\n" + passOn},
		"an alias of a template's values": {"": "templates:\n  t:\n    values:\n    - &db\n      a: " + first +
			"\n      b: plain-1\n" + release + "  values: [{db: *db}]"},
		"a secret that is decoded": {"": "environments:\n  default:\n    values:\n    - json: '" + `{{ exec "echo" (list "{\"a\":\"secret-1\"}") | trim }}` +
			"'\n      encoded: " + `{{ fetchSecretValue "ref+echo://secret-2" | b64enc }}` + "\n---\n" +
			release + "  values:\n  - v.gotmpl\n  - c: {{ .Values.encoded | b64dec }}",
			"v.gotmpl": "a: {{ (fromJson .Values.json).a }}\nb: plain-1"},
		"the file of another environment": {"": "environments: {default: {values: ['{{ .Environment.Name }}.gotmpl']}}\n---\n" + passOn,
			"default.gotmpl": "a: plain-1", "prod.gotmpl": "a: " + first},
		"remote files": {"": "environments: {default: {values: [" + server.URL + "/e.yaml.gotmpl]}}\n---\n" +
			release + "  values: [all.gotmpl, " + server.URL + "/v.yaml]"},
		"a patch of a plain folder": {"": "releases: [{name: web, chart: ./objects, strategicMergePatches: [p.gotmpl]}]",
			"objects/a.yaml": patch + "x", "p.gotmpl": patch + first},
		"secrets in place":              {"": release + "  secrets:\n  - a: " + first + "\n  values: [{b: plain-1}]"},
		"a second pass, with no spaces": {"": release + "  valuesTemplate:\n  - a: '{{`{{exec \"echo\" (list \"secret-1\")|trim}}`}}'\n    b: plain-1"},
		"files that a list names": {"": "environments: {default: {values: [{parts: [parts/a.yaml]}]}}\n---\n" + release + "  values: [v/v.gotmpl]",
			"v/v.gotmpl": "{{ range .Values.parts }}{{ readFile (print `../` .) }}{{ end }}", "parts/a.yaml": "a: ref+echo://secret-1\nb: plain-1"},
		"a file that a program names": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "a:\n  {{- readFile (exec `echo` (list `parts/a.yaml`) | trim) | nindent 2 }}", "parts/a.yaml": "c: ref+echo://secret-1"},
		"a file elsewhere in the checkout": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]",
			"sub/v.gotmpl": "{{ readFile (lower `../P/a.yaml`) }}", "p/a.yaml": "a: ref+echo://secret-1\nb: plain-1", ".git/HEAD": ""},
		"a computed name and no secret": {"": release + "  values: [v/v.gotmpl]", "README.md": "Write ref+vault://x for a password.",
			"v/v.gotmpl": "a: plain-1\n{{ readFile (print (lower `B`) `.yaml`) }}", "v/b.yaml": "b: plain-2"},
		"a computed name of a Markdown file": {"": release + "  values: [v.gotmpl]", "p/a.md": "Log in with ref+echo://secret-1",
			"v.gotmpl": "b: plain-1\na: {{ readFile (lower `P/a.md`) }}"},
		"a computed name of a large file": {"": release + "  values: [v.gotmpl]", "v.gotmpl": "b: plain-1\n{{ readFile (lower `P/a.yaml`) }}",
			"p/a.yaml": strings.Repeat("# a comment\n", 100_000) + "a: ref+echo://secret-1"},
		"a file above a helmfile with no checkout": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]",
			"sub/v.gotmpl": "{{ readFile (lower `../P/a.yaml`) }}", "p/a.yaml": "a: ref+echo://secret-1\nb: plain-1"},
		"a computed name in a folder elsewhere": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (print `" + elsewhere + "/` (lower `FAR.yaml`)) }}\nb: plain-1"},
		"an edited path of a file elsewhere": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (`" + elsewhere + "/near.yaml` | replace `near` `far`) }}\nb: plain-1"},
		"a file elsewhere that a program names": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "c: x\n{{ readFile (exec `echo` (list `" + elsewhere + "/far.yaml`) | trim) }}"},
		"a file elsewhere that the helmfile reads": {"": release + "  values:\n  - {{ readFile (exec `echo` (list `" + elsewhere + "/far.yaml`) | trim) }}"},
		"a template elsewhere that the helmfile reads": {"": release +
			"  values:\n  - {{ tpl (readFile (exec `echo` (list `" + elsewhere + "/far.tpl`) | trim)) . }}"},
		"a path that is edited to lead here": {"": release + "  values: [v.gotmpl]", "p/a.yaml": "a: ref+echo://secret-1\nb: plain-1",
			"v.gotmpl": "{{ readFile (`/no/such/a.yaml` | replace `/no/such` `p`) }}"},
		"a file elsewhere that realpath names": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (exec `realpath` (list `" + elsewhere + "/far.yaml`) | trim) }}\nb: plain-1"},
		"a patch with a template from elsewhere": {"": release + "  strategicMergePatches:\n  - apiVersion: v1\n    kind: ConfigMap\n" +
			"    metadata: {name: web}\n    data:\n      {{ tpl (readFile (exec `echo` (list `" + elsewhere + "/far.tpl`) | trim)) . }}"},
		"a file in a folder that dirname names": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "c: x\n{{ readFile (print (exec `dirname` (list `" + elsewhere + "/x`) | trim) `/far.yaml`) }}"},
		"a path that a function chooses": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (ternary `" + elsewhere + "/far.yaml` `b.yaml` true) }}"},
		"a default path": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]",
			"sub/v.gotmpl": "{{ readFile (.Values | get `file` `../p/a.yaml`) }}", "p/a.yaml": "a: ref+echo://secret-1"},
		"a path from a list": {"": "environments: {default: {values: [{parts: ['" + elsewhere + "/far.yaml']}]}}\n---\n" + release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (first .Values.parts) }}"},
		"a path from a file": {"": release + "  values: [v.gotmpl]", "paths": "b.yaml\n" + elsewhere + "/far.yaml",
			"v.gotmpl": "{{ readFile (readFile `paths` | splitList `\n` | last) }}"},
		"a path that a skipped branch replaces": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ $f := `" + elsewhere + "/far.yaml` }}{{ if false }}{{ $f = `b.yaml` }}{{ end }}{{ readFile $f }}"},
		"a path that set stores": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ $m := dict `f` `b.yaml` }}{{ $_ := set $m `f` `" + elsewhere + "/far.yaml` }}{{ readFile $m.f }}"},
		"a path that a loop gives to a helper": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ define `r` }}{{ readFile . }}{{ end }}{{ range list `" + elsewhere + "/far.yaml` }}{{ include `r` . }}{{ end }}"},
		"a computed part that leaves the folder": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]",
			"sub/v.gotmpl": "{{ readFile (print `./` (join `/` (list `..` `p` `a.yaml`))) }}", "p/a.yaml": "a: ref+echo://secret-1"},
		"the parent of an unknown folder": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]",
			"sub/v.gotmpl": "{{ readFile (print (exec `pwd` (list) | trim | dir) `/a.yaml`) }}", "a.yaml": "a: ref+echo://secret-1", "sub/a.yaml": ""},
		"dots after an unknown folder": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]",
			"sub/v.gotmpl": "{{ readFile (print (exec `realpath` (list `.`) | trim) `/../a.yaml`) }}", "a.yaml": "a: ref+echo://secret-1", "sub/a.yaml": ""},
		"a path that starts with pwd": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v/v.gotmpl]}]",
			"sub/v/v.gotmpl": "{{ readFile (print (exec `pwd` (list) | trim) `/../../a.yaml`) }}", "a.yaml": "a: ref+echo://secret-1", "sub/a.yaml": ""},
		"a folder beside that of pwd": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]", ".git/HEAD": "",
			"sub/v.gotmpl": "{{ readFile (printf `%s-x/a.yaml` (exec `pwd` (list) | trim)) }}", "sub-x/a.yaml": "a: ref+echo://secret-1\nb: plain-1"},
		"a name that a helper chooses": {"": release + "  values: [v.gotmpl]", "p/a.yaml": "a: ref+echo://secret-1\nb: plain-1",
			"v.gotmpl": "{{ define `f` }}{{ if true }}p/a.yaml{{ else }}p/b.yaml{{ end }}{{ end }}{{ readFile (include `f` .) }}"},
		"a name with an optional part": {"": release + "  values: [v.gotmpl]", "p/a.yaml": "a: ref+echo://secret-1\nb: plain-1",
			"v.gotmpl": "{{ readFile (tpl `p/a{{ if false }}-x{{ end }}.yaml` .) }}"},
		"a file in the chart's folder": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]",
			"sub/v.gotmpl": "{{ readFile (print .Release.Chart `/a.yaml`) }}", "web/a.yaml": "a: ref+echo://secret-1", "sub/a.yaml": ""},
		"a path that is a key": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ range keys (dict `" + elsewhere + "/far.yaml` true) }}{{ readFile . }}{{ end }}"},
		"a path with a variable": {"": release + "  values: [v.gotmpl]", "far.yaml": "",
			"v.gotmpl": "{{ readFile (expandenv `$KDAG_TEST_FOLDER/far.yaml`) }}\nb: plain-1"},
		"a path that setValueAtPath stores": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ $m := dict `f` `b.yaml` | setValueAtPath `f` `" + elsewhere + "/far.yaml` }}{{ readFile $m.f }}"},
		"dir twice": {"": release + "  values: [v.gotmpl]", "far.yaml": "",
			"v.gotmpl": "{{ readFile (print (`" + elsewhere + "/x/y` | dir | dir) `/far.yaml`) }}\nb: plain-1"},
		"dirname twice": {"": release + "  values: [v.gotmpl]", "far.yaml": "",
			"v.gotmpl": "{{ readFile (print (exec `dirname` (list (exec `dirname` (list `" + elsewhere + "/x/y`) | trim)) | trim) `/far.yaml`) }}"},
		"a path in base64": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (b64dec `" + base64.StdEncoding.EncodeToString([]byte(elsewhere+"/far.yaml")) + "`) }}"},
		"a parent folder in base64": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]",
			"sub/v.gotmpl": "{{ readFile (printf `./%s/a.yaml` (b64dec `Li4=`)) }}", "a.yaml": "a: ref+echo://secret-1"},
		"a path that is cut out of a URL": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (`file:" + elsewhere + "/far.yaml` | trimPrefix `file:`) }}"},
		"a path that gets its slashes from replace": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (`" + strings.ReplaceAll(elsewhere, "/", "@") + "@far.yaml` | replace `@` `/`) }}"},
		"a parent folder that is cut out of a text": {"": "helmfiles: [sub/h.yaml]", "sub/h.yaml": "releases: [{name: web, chart: ../web, values: [v.gotmpl]}]",
			"sub/v.gotmpl": "{{ readFile (printf `./%s/a.yaml` (trimPrefix `up:` `up:..`)) }}", "a.yaml": "a: ref+echo://secret-1"},
		"a path whose folder is replaced": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (`" + elsewhere + "-old/far.yaml` | replace `-old/` `/`) }}\nb: plain-1"},
		"the end of an absolute path": {"": release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (`/no" + elsewhere + "/far.yaml` | substr 3 -1) }}"},
		"a default name beside a URL path": {"": "environments: {default: {values: [{probe: /healthz}]}}\n---\n" + release + "  values: [v.gotmpl]",
			"v.gotmpl": "{{ readFile (.Values | get `file` `a.yaml`) }}\nb: plain-1\nc: {{ hasKey .Values `x` }}", "a.yaml": "a: ref+echo://secret-1"},
		"a path and no computed name": {"": release + "  values: [v.gotmpl]", "a.yaml": "a: ref+echo://secret-1",
			"v.gotmpl": "{{ readFile `a.yaml` }}\nb: plain-1\nc: {{ ternary `/healthz` `/` true }}"},
		"a URL path beside a computed name": {"": release + "  values: [v.gotmpl]", "p/a.yaml": "a: ref+echo://secret-1",
			"v.gotmpl": "{{ readFile (print `p/` (lower `A.yaml`)) }}\nb: plain-1\nc: {{ ternary `/healthz` `/` true }}"},
		"a file of the second pass": {"": release + "  valuesTemplate:\n  - a: '{{`{{ tpl (readFile \"part\") . }}`}}'\n    b: plain-1",
			"part": first},
		"an edited template that reads a file": {"": release + "  values: [v.gotmpl]", "part": "{{ readFile `ref` }}", "ref": "ref+echo://secret-1",
			"v.gotmpl": "b: plain-1\na: {{ tpl (readFile `part` | replace `x` `y`) (dict) }}"},
		"a template that is edited": {"": release + "  values: [v.gotmpl]",
			"part": first, "v.gotmpl": "b: plain-1\na: {{ tpl (readFile `part` | replace `1` `2`) . }}"},
		"a template in the environment": {"": "environments: {default: {values: [e.yaml]}}\n---\n" + release +
			"  values:\n  - a: {{ tpl .Values.part . }}\n    b: plain-1", "e.yaml": "part: '" + second + "'"},
		"a folder of manifests":   {"": "releases: [{name: web, chart: ./objects}]", "objects/a.yaml.gotmpl": patch + first},
		"a repository's password": {"": "repositories:\n- name: r\n  url: https://127.0.0.1:1\n  password: " + first + "\n" + release + "  values: [{a: plain-1}]"},
	} {
		t.Run(name, func(t *testing.T) {
			test["helmfile.yaml.gotmpl"], test["all.gotmpl"] = test[""], "{{ toYaml .Values }}"
			delete(test, "")
			chart("web", "templates/a.yaml", showing(".Values")).and(test).enter(t)
			bundle := loadPaths(t, "helmfile.yaml.gotmpl")
			text := strings.Join(contents(t, bundle), "\n")
			shown := redact.New(bundle.Objects, nil).Hide(text)
			hasSecret := strings.Contains(text, "secret-")
			if hasSecret == slices.Contains(onlyPlain, name) {
				t.Fatalf("the objects do not have the values of the case:\n%s", text)
			}
			if strings.Contains(shown, "secret-") || strings.Count(shown, "plain-") != strings.Count(text, "plain-") {
				t.Errorf("%s\nis shown as\n%s", text, shown)
			}
			// A diff must also hide the value that a secret replaces.
			isStored := func(o *manifest.Object) bool { return len(o.Release.Decrypted) > 0 }
			if hasSecret && !slices.ContainsFunc(bundle.Objects, isStored) {
				t.Error("the release does not note its secrets")
			}
		})
	}
}

func TestAnErrorOfHelmfileGivesItsCauseAndNoFetchedValue(t *testing.T) {
	corpus.Program(t, "helmfile")
	for template, cause := range map[string]string{
		"a: {{ exec `cat` (list `token`) }}\n b: [":                             "mapping values are not allowed",
		"{{ exec `cat` (list `token`) | printf `a: [%s` | fromYaml }}":          "error calling fromYaml",
		"{{ exec `cat` (list `token`) | printf `a: %s` | fromYaml | get `b` }}": `no value exist for key "b"`,
		"{{ exec `sh` (list `-c` `cat token; echo oops >&2; exit 3`) }}":        "oops",
		"{{ envExec (dict) `false` (list (exec `cat` (list `token`))) }}":       "exit status 1",
	} {
		t.Run(cause, func(t *testing.T) {
			files{"token": "secret-1", "e.yaml.gotmpl": template, "helmfile.yaml": "environments: {default: {values: [e.yaml.gotmpl]}}\n---\nreleases: []"}.enter(t)
			_, err := manifest.Load(t.Context(), []manifest.Input{{Path: "helmfile.yaml"}}, manifest.Options{})
			if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret-1") {
				t.Errorf("got %v", err)
			}
		})
	}
}
