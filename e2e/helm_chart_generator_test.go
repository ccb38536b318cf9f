package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// A randomHook is one hook of a generated chart.
type randomHook struct {
	name, kind, policy string
	phases             []string
	weight             int
	inSubchart         bool
}

func (h randomHook) runs() bool { return h.kind != "ConfigMap" }

// A randomChart is one version of a generated chart, with its values.
type randomChart struct {
	// greeting is in every object, and differs in each version.
	greeting string
	// objects are the names of its ConfigMaps. One that ends in 0 is marked keep, and one that ends in 1 is in the subchart.
	objects            []string
	hooks              []randomHook
	workload, withCRDs bool
	// failing names a hook that fails, and slow one that runs until the test deletes it.
	failing, slow string
}

var hookPolicies = []string{"", "", "before-hook-creation", "before-hook-creation,hook-succeeded", "before-hook-creation,hook-failed",
	"hook-succeeded", "hook-succeeded,hook-failed"}

func oneOf[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func newRandomHook(random *rand.Rand, name string) randomHook {
	h := randomHook{name: name, kind: oneOf(random, "Job", "Pod", "Pod", "ConfigMap"), policy: oneOf(random, hookPolicies...),
		weight: oneOf(random, -5, 0, 0, 10), inSubchart: random.IntN(4) == 0}
	all := strings.Fields("pre-install post-install pre-upgrade post-upgrade pre-rollback post-rollback pre-delete post-delete test")
	for _, i := range random.Perm(len(all))[:1+random.IntN(3)] {
		h.phases = append(h.phases, all[i])
	}
	return h
}

// next returns another version, in which objects and hooks come and go.
func (c randomChart) next(random *rand.Rand, greeting string) randomChart {
	next := randomChart{greeting: greeting, workload: random.IntN(5) == 0, withCRDs: c.withCRDs}
	for _, name := range []string{"c0", "c1", "c2", "c3"} {
		if random.IntN(3) > 0 {
			next.objects = append(next.objects, name)
		}
	}
	next.hooks = slices.DeleteFunc(slices.Clone(c.hooks), func(randomHook) bool { return random.IntN(6) == 0 })
	for _, i := range random.Perm(5 - len(next.hooks)) {
		next.hooks = append(next.hooks, newRandomHook(random, fmt.Sprintf("h%d-%s", i, greeting)))
	}
	return next
}

// running lists the Jobs and Pods among the hooks of an action, such as upgrade.
func (c randomChart) running(action string) []randomHook {
	return slices.DeleteFunc(slices.Clone(c.hooks), func(h randomHook) bool {
		return !h.runs() || !slices.Contains(h.phases, "pre-"+action) && !slices.Contains(h.phases, "post-"+action)
	})
}

// files returns the chart. Its CRD is in an API group of that name.
func (c randomChart) files(group string) map[string]string {
	const data = "data: {greeting: '{{ .Values.global.greeting }}', upgrade: '{{ .Release.IsUpgrade }}'}"
	files := map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}", "charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}",
		"values.yaml": "global: {greeting: " + c.greeting + "}", "templates/main.yaml": object("v1", "ConfigMap", "main", data, nil),
		"templates/first.yaml": object("v1", "Secret", "first", `data: {greeting: '{{ dig "data" "greeting" (b64enc .Values.global.greeting) `+
			`(lookup "v1" "Secret" .Release.Namespace "first") }}', theirs: '{{ (lookup "v1" "ConfigMap" .Release.Namespace "theirs").data.key | b64enc }}'}`, nil),
	}
	add := func(name string, inSubchart bool, text string) {
		files[map[bool]string{true: "charts/sub/"}[inSubchart]+"templates/"+name+".yaml"] = text
	}
	for _, name := range c.objects {
		add(name, name == "c1", object("v1", "ConfigMap", name, data, map[bool][]string{true: {"helm.sh/resource-policy: keep"}}[name == "c0"]))
	}
	for _, h := range c.hooks {
		add(h.name, h.inSubchart, c.manifestOf(h))
	}
	if c.workload {
		add("web", false, hinted(deployment("web"), "start: 0s"))
	}
	if c.withCRDs {
		files["crds/crd.yaml"] = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things."+group, "spec: {group: "+group+
			", scope: Namespaced, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: "+
			"{type: object, properties: {greeting: {type: string}}}}}]}", nil)
		add("thing", false, object(group+"/v1", "Thing", "thing", "greeting: '{{ .Values.global.greeting }}'", nil))
	}
	return files
}

func (c randomChart) manifestOf(h randomHook) string {
	marks := []string{"helm.sh/hook: " + strings.Join(h.phases, ","), fmt.Sprintf("helm.sh/hook-weight: %d", h.weight)}
	if h.policy != "" {
		marks = append(marks, "helm.sh/hook-delete-policy: "+h.policy)
	}
	hints := []string{"sandbox.kdag.dev/start: " + map[bool]string{false: "0s", true: "1h"}[h.name == c.slow]}
	if h.name == c.failing {
		hints = append(hints, "sandbox.kdag.dev/fail: crash")
	}
	const spec = "spec: {restartPolicy: Never, terminationGracePeriodSeconds: 0, containers: [{name: main, image: " +
		"'example.com/hook:{{ .Values.global.greeting }}'}]}"
	switch h.kind {
	case "Job":
		return object("batch/v1", "Job", h.name, "spec: {backoffLimit: 0, template: {metadata: {annotations: {"+strings.Join(hints, ", ")+"}}, "+spec+"}}", marks)
	case "Pod":
		return object("v1", "Pod", h.name, spec, append(marks, hints...))
	}
	return object("v1", "ConfigMap", h.name, "data: {greeting: '{{ .Values.global.greeting }}'}", marks)
}
