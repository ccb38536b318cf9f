package manifest_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"kdag.dev/kdag/manifest"
)

const (
	secretHead = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"
	podHead    = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n"
	widgetHead = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec:\n"
)

var badInput = map[string]struct{ text, want string }{
	"bad indent":         {configMap("a") + " labels: {}\n", ":5: not valid YAML: did not find expected key"},
	"tab":                {configMap("a") + "data:\n\ta: b\n", ":6: not valid YAML: found character that cannot start any token; indent with spaces"},
	"stray colon":        {secretHead + "stringData:\n  a: " + canary + ": x\n", ":5: not valid YAML: mapping values"},
	"open quote":         {secretHead + "stringData:\n  a: \"" + canary + "\n", ":5: not valid YAML"},
	"value like alias":   {secretHead + "stringData:\n  a: *" + canary + "\n", ":5: not valid YAML: an alias names no anchor"},
	"wrong tag":          {secretHead + "stringData:\n  a: !!int " + canary + "\n", ":1: not valid YAML: a value does not fit its tag"},
	"map as key":         {secretHead + "stringData:\n  ? [" + canary + "]\n  : x\n", "a key must be a string"},
	"broken JSON":        {"{\"kind\": \"Secret\",\n\"data\": {\"a\": \"" + canaryBase64 + "\"\n\"b\": 1}}", "not valid YAML"},
	"template value":     {configMap("{{ .Values.name }}"), ":4: not valid YAML: {{ looks like a template"},
	"template line":      {"{{- if .Values.on }}\n" + configMap("a"), ":1: not valid YAML: {{ looks like a template"},
	"carriage returns":   {strings.ReplaceAll(stream(configMap("a"), configMap("b")), "\n", "\r"), "carriage return"},
	"infinity":           {configMap("a") + "x: .inf\n", "infinity"},
	"bare text":          {canary, ":1: not a manifest"},
	"no apiVersion":      {"kind: Pod\nmetadata: {name: a}\n", ":1: apiVersion is missing"},
	"bad apiVersion":     {manifestOf("a/b/c", "Pod", "name: a"), "apiVersion must be GROUP/VERSION"},
	"no kind":            {"apiVersion: v1\nmetadata: {name: a}\n", ":1: kind is missing"},
	"kind in lower case": {manifestOf("apps/v1", "deployment", "name: a"), "kind: must be written Deployment"},
	"odd kind":           {manifestOf("v1", "Pod.", "name: a"), "kind must be one word"},
	"Markdown":           {"```yaml\n" + configMap("a"), "remove the Markdown fence"},
	"no-break space":     {"apiVersion: v1\nkind:\u00a0Pod\nmetadata: {}\n", "line 2 has a no-break space"},
	"no name":            {"apiVersion: v1\nkind: Pod\nmetadata: {}\n", ":3: Pod: metadata.name is missing"},
	"number as name":     {configMap("123"), ":4: ConfigMap: metadata.name must be a string"},
	"generateName":       {manifestOf("batch/v1", "Job", "generateName: a-"), "only a hook may use generateName"},
	"invalid name":       {configMap("My_Map"), `:4: configmap/My_Map: metadata.name: "My_Map" is not a valid name`},
	"dot in Service":     {manifestOf("v1", "Service", "name: a.b"), "is not a valid name"},
	"slash in Role":      {manifestOf("rbac.authorization.k8s.io/v1", "Role", "name: a/b"), "may not hold '/'"},
	"long CronJob":       {manifestOf("batch/v1", "CronJob", "name: "+strings.Repeat("a", 53)), "up to 52"},
	"misnamed CRD":       {strings.Replace(widgetCRD, "widgets.", "widget.", 1), "it must be widgets.example.com"},
	"custom name":        {stream(manifestOf("example.com/v1", "Widget", "name: $(x)"), widgetCRD), "is not a valid name"},
	"invalid namespace":  {configMap("a") + "  namespace: A\n", `:5: configmap/a: metadata.namespace: "A" is not a valid namespace`},
	"number namespace":   {configMap("a") + "  namespace: 1\n", ":5: metadata.namespace must be a string"},
	"label type":         {manifestOf("x.io/v1", "X", "name: a, labels: {v: 1.5}"), "metadata.labels.v: must be a string, not a decimal; quote it"},
	"label value":        {configMap("a") + "  labels: {v: a b}\n", "is not a valid label value"},
	"annotation type":    {configMap("a") + "  annotations:\n    a.io/b: yes\n", `:6: configmap/a: metadata.annotations["a.io/b"]: must be a string`},
	"ConfigMap value":    {configMap("a") + "data:\n  port: 80\n", ":6: configmap/a: data.port: must be a string"},
	"Secret value":       {secretHead + "stringData: {port: 5432, password: " + canary + "}\n", ":4: secret/db: stringData.port: must be a string"},
	"Secret key":         {secretHead + "stringData: {a " + canary + ": x}\n", "stringData: has a key that is not valid"},
	"base64":             {secretHead + "data:\n  password: " + canary + "\n", ":5: secret/db: data.password: is not valid base64"},
	"unknown field": {podHead + "  containers:\n  - name: a\n    imagepullpolicy: Never\n",
		":7: pod/a: spec.containers[0].imagepullpolicy: unknown field; did you mean imagePullPolicy?"},
	"map for list":      {podHead + "  containers: {name: a}\n", ":5: pod/a: spec.containers: must be a list, not a map"},
	"text for number":   {podHead + "  priority: '1'\n", "must be a whole number, not a string"},
	"overflow":          {podHead + "  priority: 3000000000\n", "is too large"},
	"quantity":          {podHead + "  overhead: {memory: 1GB}\n", "must be a quantity"},
	"custom field":      {stream(widgetHead+"  parts:\n  - color: red\n", widgetCRD), ":6: widget/a: spec.parts[0].color: unknown field; did you mean colour?"},
	"duplicates differ": {stream(configMap("a"), configMap("a")+"data: {a: b}\n"), ":6: default/configmap/a is also at <stdin>:1"},
	"kustomization":     {"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", "-k"},
}

func TestBadInput(t *testing.T) {
	for name, c := range badInput {
		t.Run(name, func(t *testing.T) {
			_, err := tryText(t, c.text, manifest.Options{})
			wantFaults(t, err, c.want)
		})
	}
}

func TestWhatAServerAcceptsIsNotRefused(t *testing.T) {
	for name, text := range map[string]string{
		"nulls and status": podHead + "  nodeSelector:\n  overhead: {cpu: 0.5, memory: 1Gi}\nstatus: {anything: 1}\n",
		"wrapped base64":   secretHead + "data:\n  a: |\n    aGVs\n    bG8=\n",
		"unknown version":  "apiVersion: apps/v9\nkind: Deployment\nmetadata: {name: a}\nspec: {novel: 1}\n",
		"partial": manifestOf("v1", "Pod", "name: a, annotations: {kapp.k14s.io/exists: ''}") +
			"---\n" + configMap("b") + "  annotations: {kapp.k14s.io/noop: ''}\nspec: 1\n",
		"free-form": stream(widgetHead+"  values: {b: {c: 1}}\n  tags: {d: e}\n  template: {kind: X, metadata: {name: x}, spec: {f: 1}}\n", widgetCRD),
		"not local": configMap("a") + "  annotations: {config.kubernetes.io/local-config: 'false'}\n",
	} {
		t.Run(name, func(t *testing.T) {
			wantEqual(t, len(loadText(t, text).Objects), 1+strings.Count(text, "---"))
		})
	}
}

func TestAllFaultsComeAtOnce(t *testing.T) {
	text := stream("a: [\n", "kind: Pod\n", configMap("fine"), configMap("odd")+"datum: 1\ndata: 1\n")
	bundle, err := tryText(t, text, manifest.Options{})
	wantFaults(t, err, ":1: not valid YAML", ":3: apiVersion is missing", ":14: configmap/odd: datum", ":15: configmap/odd: data")
	wantPlaces(t, bundle, "default/configmap/fine <stdin>:5", "default/configmap/odd <stdin>:10")

	_, err = tryText(t, text, manifest.Options{AllowUnknownFields: true})
	wantFaults(t, err, ":1:", ":3:", ":15:")
}

func aliasBomb() string {
	text := configMap("bomb") + "a0: &a0 [x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"alias bomb":    {aliasBomb(), "aliases expand"},
		"wide aliases":  {configMap("a") + "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50) + "]\n", "aliases expand"},
		"alias cycle":   {configMap("a") + "a: &a [*a]\n", "aliases expand"},
		"deep":          {configMap("a") + "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than"},
		"runaway":       {strings.Repeat(`{"a":`, 100_000), "nested more than"},
		"many values":   {"a: [" + strings.Repeat("0,", 3_000_000) + "]", "lines, commas and brackets"},
		"huge document": {"a: " + strings.Repeat("x", 33<<20), "larger than 32 MiB"},
		"many":          {strings.Repeat("a\n---\n", 600_000), "documents"},
	} {
		t.Run(name, func(t *testing.T) {
			files{
				"bad.yaml":             c.text,
				"kustomization.yaml":   "resources: [bad.yaml]\n",
				"p/bad.yaml":           c.text,
				"p/kustomization.yaml": "patches: [{path: bad.yaml}]\n",
			}.enter(t)
			for _, path := range []string{"bad.yaml", ".", "p"} {
				_, err := tryPaths(t, path)
				wantFaults(t, err, c.want)
			}
		})
	}
}

func TestLimitsHoldInsideAKustomization(t *testing.T) {
	files{
		"own/kustomization.yaml":    aliasBomb(),
		"inline/kustomization.yaml": fmt.Sprintf("patches:\n- patch: %q\n", aliasBomb()),
		"huge/kustomization.yaml":   "resources: [a.yaml]\n",
		"huge/a.yaml":               "",
	}.enter(t)
	must(t, os.Truncate("huge/a.yaml", 1<<30))
	_, err := tryPaths(t, "own", "inline", "huge", "huge/a.yaml")
	wantFaults(t, err, "huge/a.yaml: larger than the limit", "inline/kustomization.yaml:2: aliases expand", "own/kustomization.yaml:1: aliases expand")
}
