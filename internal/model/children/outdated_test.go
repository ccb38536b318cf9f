package children_test

import (
	"strings"
	"testing"
	"time"

	"kdag.dev/kdag/internal/model/children"
	"kdag.dev/kdag/internal/model/live"
)

func TestWhichWorkloadsShowThatARolloutHasNotStarted(t *testing.T) {
	const none, maybe, certain = "none", "maybe", "certain"
	for name, test := range map[string]struct {
		// before is empty where the earlier spec is not known. containers has one for each workload: a "+" marks a workload written since.
		before, after, containers, want string
	}{
		"a new image":                         {"image: r/db:1", "image: r/db:2", "image: r/db:1", certain},
		"a new image, taken":                  {"image: r/db:1", "image: r/db:2", "+image: r/db:2", none},
		"a new image, and another change":     {"image: r/db:1", "image: r/db:2", "+image: r/db:1", certain},
		"a new image beside the old":          {"image: r/db:1", "image: r/db:2", "image: r/db:1 | +image: r/db:2", none},
		"a tag that the old one starts with":  {"image: r/db:10", "image: r/db:1", "image: r/db:10", certain},
		"an image in a pod template":          {"pod: {containers: [{image: r/a:1}]}", "pod: {containers: [{image: r/b:1}]}", "image: r/a:1", certain},
		"a version":                           {"version: 1.2.0", "version: 1.3.0", "image: r/db:v1.2.0", certain},
		"a version, taken":                    {"version: 1.2.0", "version: 1.3.0", "+image: r/db:v1.3.0-alpine", none},
		"a value that equals a tag by chance": {"keep: '15'", "keep: '16'", "image: r/db:15", none},
		"an image that another field keeps":   {"a: {image: r/db:1}, b: {image: r/db:1}", "a: {image: r/db:1}, b: {image: r/db:2}", "image: r/db:1", none},
		"an image that no workload has":       {"backup: {image: r/b:1}", "backup: {image: r/b:2}", "image: r/db:1", none},
		"a tag is added, and taken":           {"image: r/db", "image: r/db:1", "+image: r/db:1", none},
		"a tag is added":                      {"image: r/db", "image: r/db:1", "image: r/db", certain},
		"a tag is added to a resolved image":  {"pod: {image: r/db}", "pod: {image: r/db:1}", "image: r/db@sha256:ab", none},
		"a digest is added, and taken":        {"tag: '1.2'", "tag: 1.2@sha256:ab", "+image: r/db:1.2@sha256:ab", none},
		"a digest is added, and dropped":      {"pod: {image: r/db:1}", "pod: {image: r/db:1@sha256:ab}", "+image: r/db:1", none},
		"a new digest":                        {"image: r/db@sha256:ab", "image: r/db@sha256:cd", "image: r/db@sha256:ab", certain},
		"a version is respelled":              {"version: 1.2.0", "version: v1.2.0", "image: r/db:v1.2.0", none},
		"a version beside an image":           {"image: r/db:v3-slim, version: v3-slim", "image: r/db:v3-slim, version: v3", "image: r/db:v3-slim", none},
		"a version that a sidecar has":        {"version: '15'", "version: '16'", "image: r/db:15 | image: r/exporter:v0.16.0", certain},
		"a repository":                        {"repository: r/a, tag: '1'", "repository: r/b, tag: '1'", "image: r/a:1", certain},
		"two images, of which one is taken":   {"a: {image: a:1}, b: {image: b:1}", "a: {image: a:2}, b: {image: b:2}", "image: a:1 | +image: b:2", certain},
		"a protocol":                          {"protocol: TCP", "protocol: TLS", "image: r/db:1, ports: [{protocol: TCP}]", none},
		"a retry":                             {"", "image: r/db:2", "image: r/db:1", certain},
		"a registry with a port":              {"", "image: r:5000/db", "image: r:5000/db:1", none},
		"an image resolved to its digest":     {"", "image: r/db:2", "image: r/db@sha256:ab", none},
		"a digest that the operator drops":    {"", "image: r/db:2@sha256:ab", "image: r/db:2", none},
		"an image from a mirror":              {"", "image: r/db:2", "image: mirror/db:2", none},
		"a first image, of another name":      {"size: s", "size: s, image: r/other:1", "image: r/db:1", maybe},
		"a first image, which is the default": {"size: s", "size: s, image: r/db:1", "image: r/db:1", none},
		"a limit":                             {"limits: {memory: 1Gi}", "limits: {memory: 1Mi}", "image: r/db:1, resources: {limits: {memory: 1Gi}}", maybe},
		"a limit, after the operator's write": {"limits: {memory: 1Gi}", "limits: {memory: 1Mi}", "+image: r/db:1, resources: {limits: {memory: 1Gi}}", none},
		"a flag":                              {"retention: 7d", "retention: x", "image: r/db:1, args: [--keep=7d]", maybe},
		"a variable":                          {"database: one", "database: two", "image: r/db:1, env: [{name: DB, value: one}]", maybe},
		"a switch":                            {"backup: 'true'", "backup: 'false'", "image: r/db:1, env: [{name: TLS, value: 'true'}]", none},
		"replicas":                            {"replicas: 2", "replicas: 3", "image: r/db:1", maybe},
		"a setting that no pod has":           {"schedule: daily", "schedule: hourly", "image: r/db:1", none},
		"a removed field":                     {"replicas: 2, image: r/db:1", "size: s", "image: r/db:1", none},
	} {
		var before *live.Object
		if test.before != "" {
			before = workload(t, "Deployment", "db", 0, "spec: {"+test.before+"}")
		}
		var workloads []*live.Object
		for container := range strings.SplitSeq(test.containers, " | ") {
			age := -time.Hour
			if rest, isNew := strings.CutPrefix(container, "+"); isNew {
				container, age = rest, time.Second
			}
			workloads = append(workloads, workload(t, "Deployment", "w", age, "spec: {replicas: 2, template: {spec: {containers: [{"+container+"}]}}}"))
		}
		owner := workload(t, "Deployment", "db", 0, "spec: {"+test.after+"}")
		found := children.Judge(owner, children.Change{Before: before}, workloads, func(*live.Object) bool { return false }).Outdated
		got := none
		if found.Image != nil {
			got = certain
		} else if found.Reason != "" {
			got = maybe
		}
		if got != test.want {
			t.Errorf("%s: %s (%s), want %s", name, got, found.Reason, test.want)
		}
	}
}

func TestARetryStillWaitsForANewVersion(t *testing.T) {
	judge := func(change children.Change, images ...string) children.Outdated {
		var workloads []*live.Object
		for _, image := range images {
			workloads = append(workloads, workload(t, "Deployment", "w", -time.Hour, "spec: {template: {spec: {containers: [{image: "+image+"}]}}}"))
		}
		return children.Judge(workload(t, "Deployment", "db", 0, "spec: {version: '2'}"), change, workloads, func(*live.Object) bool { return false }).Outdated
	}
	first := judge(children.Change{Before: workload(t, "Deployment", "db", 0, "spec: {version: '1'}")}, "r/db:1")
	if retry := judge(children.Change{Image: first.Image}, "r/db:1"); retry.Image == nil {
		t.Error("the retry does not wait")
	}
	if later := judge(children.Change{Image: first.Image}, "r/db:1", "r/db:v2"); later.Reason != "" {
		t.Errorf("the new version runs, and yet %s", later.Reason)
	}
}
