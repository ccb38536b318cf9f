package fieldowner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/live"
)

func parsed(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

// managed makes a live object. Each entry is "MANAGER[/SUBRESOURCE] FIELDS", with the fields as YAML.
func managed(t *testing.T, content string, entries ...string) *live.Object {
	o := &live.Object{Content: &unstructured.Unstructured{Object: parsed(t, content)}}
	o.APIVersion, o.Kind = o.Content.GetAPIVersion(), o.Content.GetKind()
	for _, entry := range entries {
		who, fields, _ := strings.Cut(entry, " ")
		e := metav1.ManagedFieldsEntry{APIVersion: o.APIVersion, Operation: metav1.ManagedFieldsOperationUpdate, FieldsV1: &metav1.FieldsV1{}}
		e.Manager, e.Subresource, _ = strings.Cut(who, "/")
		if e.Manager == Manager || e.Manager == "kubectl" {
			e.Operation = metav1.ManagedFieldsOperationApply
		}
		text, _ := json.Marshal(parsed(t, fields))
		e.FieldsV1.SetRawBytes(text)
		o.ManagedFields = append(o.ManagedFields, e)
	}
	return o
}

func TestWhatPassesToKdagBeforeAnApply(t *testing.T) {
	const deployment, secret, widget = "{apiVersion: apps/v1, kind: Deployment, ", "{apiVersion: v1, kind: Secret, ", "{apiVersion: example.com/v1, kind: Widget, "
	for name, c := range map[string]struct {
		body, former, entry string
		adopt               bool
		want                string
	}{
		"added by hand":             {body: deployment + "}", entry: "kubectl-edit {f:spec: {f:minReadySeconds: {}}}", want: ".spec.minReadySeconds"},
		"added in a console":        {body: deployment + "}", entry: "k9s {f:spec: {f:minReadySeconds: {}}}", want: ".spec.minReadySeconds"},
		"a pause and replicas":      {body: deployment + "}", entry: "kubectl-edit {f:spec: {f:paused: {}, f:replicas: {}}}"},
		"a restart":                 {body: deployment + "}", entry: "kubectl-rollout {f:spec: {f:template: {f:metadata: {f:annotations: {f:at: {}}}}}}"},
		"a controller's":            {body: deployment + "}", entry: "injector {f:spec: {f:minReadySeconds: {}}}"},
		"of an unknown author":      {body: deployment + "}", entry: "before-first-apply {f:spec: {f:minReadySeconds: {}}}"},
		"in a custom resource":      {body: widget + "}", entry: "kubectl-edit {f:spec: {f:size: {}}}"},
		"left the manifest":         {body: widget + "}", former: "{spec: {size: 1}}", entry: "operator {f:spec: {f:size: {}, f:other: {}}}", want: ".spec.size"},
		"was only a placeholder":    {body: secret + "data: {a: b}}", former: "{data: {cert: ''}}", entry: "operator {f:data: {f:cert: {}}}"},
		"a CA, now injected":        {body: widget + "}", former: "{spec: {caBundle: x}}", entry: "injector {f:spec: {f:caBundle: {}}}"},
		"kubectl create":            {body: secret + "data: {a: b}}", entry: "kubectl-create {f:data: {f:old: {}}}"},
		"stringData":                {body: secret + "data: {a: b}}", entry: "kubectl {f:stringData: {f:a: {}, f:old: {}}}", want: ".data.a"},
		"a Secret with no keys":     {body: secret + "}", entry: "kubectl-client-side-apply {f:data: {f:password: {}}}"},
		"an empty key":              {body: secret + "data: {password: ''}}", entry: "helm {f:data: {f:password: {}}}", adopt: true},
		"a finalizer":               {body: widget + "}", entry: "kubectl-create {f:metadata: {f:finalizers: {}}}"},
		"Helm, without --adopt":     {body: widget + "}", entry: "helm {f:spec: {f:size: {}}}"},
		"Helm under another name":   {body: widget + "}", entry: "terraform-provider-helm_v3 {f:spec: {f:size: {}}}", adopt: true, want: ".spec.size"},
		"an operator, with --adopt": {body: widget + "}", entry: "operator {f:spec: {f:size: {}}}", adopt: true},
	} {
		intent := Intent{Body: parsed(t, c.body), Former: parsed(t, c.former), Adopt: c.adopt}
		if got := intent.TakeOver(managed(t, c.body, c.entry)).own.String(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAWholeUpdateCarriesOverWhatIsNotKdags(t *testing.T) {
	current := managed(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {labels: {theirs: a, dropped: b}},
spec: {replicas: 3, generated: x, strategy: {type: RollingUpdate, rollingUpdate: {}, injected: z}}}`,
		"kdag {f:metadata: {f:labels: {f:dropped: {}}}, f:spec: {f:strategy: {f:type: {}}}}", "injector {f:spec: {f:strategy: {f:injected: {}}}}")
	body := parsed(t, "{spec: {strategy: {type: Recreate}}}")
	for thorough, want := range map[bool]string{
		false: "map[theirs:a] map[generated:x replicas:3 strategy:map[injected:z type:Recreate]]",
		true:  "map[theirs:a] map[replicas:3 strategy:map[injected:z type:Recreate]]",
	} {
		whole := Intent{Body: body}.TakeOver(current).WholeUpdate(body, thorough, "")
		if got := fmt.Sprint(field.Map(whole, "metadata", "labels"), whole["spec"]); got != want {
			t.Errorf("thorough %t: got %s, want %s", thorough, got, want)
		}
	}
}

func TestDriftNamesEachFieldAndItsManager(t *testing.T) {
	intent := Intent{Body: parsed(t, "{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1, a: 1, b: 1, c: 1}}")}
	current := managed(t, "{apiVersion: apps/v1, kind: Deployment}", "kdag {f:spec: {f:a: {}}}",
		"kubectl-edit {f:spec: {f:b: {}, f:d: {}}, f:metadata: {f:labels: {f:e: {}}}}", "kube-controller-manager/scale {f:spec: {f:replicas: {}}}")
	var got []string
	for _, d := range append(intent.Overwritten(current), intent.AddedByHand(current)...) {
		got = append(got, fmt.Sprint(d.Path, " ", d.Change))
	}
	if want := []string{".spec.b changed", ".spec.replicas handed over", ".spec.c removed", ".spec.d added", ".metadata.labels.e left"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThePullPolicyFollowsTheTag(t *testing.T) {
	policies := map[string]string{"app": "Always", "host:5000/app": "Always", "app:latest": "Always", "app:1": "IfNotPresent", "app@sha256:0": "IfNotPresent"}
	for image, want := range policies {
		if got := defaultPullPolicy(image); got != want {
			t.Errorf("%s: got %s, want %s", image, got, want)
		}
	}
}
