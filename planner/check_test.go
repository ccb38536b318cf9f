package planner_test

import (
	"strings"
	"testing"

	"kdag.dev/kdag/planner"
)

func TestCheck(t *testing.T) {
	for name, c := range map[string]struct {
		input []string
		want  string
	}{
		"healthy":          {[]string{doc("Namespace a"), doc("Secret a/tls"), workload("Deployment a/web", mountsCert), doc("ConfigMap kube-system/c")}, ""},
		"namespace, once":  {[]string{doc("ConfigMap a/one"), doc("ConfigMap a/two")}, "error missing-namespace"},
		"account":          {[]string{workload("Deployment web", "serviceAccountName: web")}, "error missing-account"},
		"CRD":              {[]string{doc("Widget default/w")}, "error missing-crd"},
		"Secret":           {[]string{workload("Deployment web", mountsCert)}, "error missing-secret"},
		"Secret, optional": {[]string{workload("Deployment web", "volumes: [{name: v, secret: {secretName: tls, optional: true}}]")}, ""},
		"Secret, made at run time": {[]string{doc("Namespace system"), doc("ServiceAccount system/a"), grant("a", "", "secrets", "create"),
			workload("Deployment system/web", "serviceAccountName: a, "+mountsCert)}, ""},
		"backend":     {[]string{webhook("Validating", "v", "secrets", "")}, "error missing-backend"},
		"lock":        {[]string{doc("Namespace system"), backend("v", ""), webhook("Validating", "v", "pods", "")}, "warning webhook-lock"},
		"removed API": {[]string{strings.Replace(doc("CronJob c"), "v1", "v1beta1", 1)}, "error removed-api"},
		"cycle":       {[]string{marked("ConfigMap a", "kdag.dev/after: cm/b"), marked("ConfigMap b", "kdag.dev/after: cm/a")}, "error cycle"},
		"dependency":  {[]string{marked("ConfigMap a", "kdag.dev/after: cm/b")}, "error missing-dependency"},
		"pods before their account": {[]string{marked("ServiceAccount a", "argocd.argoproj.io/sync-wave: '1'"), workload("Job j", "serviceAccountName: a")},
			"error needed-too-early"},
		"account only in a test": {[]string{marked("ServiceAccount a", "helm.sh/hook: test"), workload("Deployment web", "serviceAccountName: a")},
			"error missing-account"},
		"provided": {[]string{doc("Widget a/w"), workload("Deployment web", mountsCert),
			doc("Config c", "provided: [{kind: Namespace, name: a}, {group: example.com}, {kind: Secret, name: tls}]")}, ""},
	} {
		findings, err := planner.Check(load(t, c.input...), "default", planner.Options{})
		if err != nil || codes(findings) != c.want {
			t.Errorf("%s: got %v, %v, want %q", name, err, findings, c.want)
		}
		for _, f := range findings {
			if f.Source.Line == 0 || f.Remedy == "" {
				t.Errorf("%s: %+v has no line, or no remedy", name, f)
			}
		}
	}
}
