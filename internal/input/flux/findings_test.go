package flux_test

import (
	"strings"
	"testing"
)

func TestEachFindingNamesAnEditThatRemovesIt(t *testing.T) {
	const wait = "wait: true"
	after := func(name string) string { return "dependsOn: [{name: " + name + "}]" }
	checks := func(apiVersion, kind, name string) string {
		return "healthChecks: [{apiVersion: " + apiVersion + ", kind: " + kind + ", name: " + name + "}]"
	}
	operator := repository{"charts/op/Chart.yaml": chartFile("op"), "charts/op/templates/crd.yaml": definition("a"), "infra/op.yaml": release("op")}
	webhook := stream(deployment("hook", ""), plain("Service", "flux-system", "hook", "spec: {selector: {app: hook}, ports: [{port: 443}]}"),
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook}, webhooks: [{name: hook.example.com,
  sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {name: hook, namespace: flux-system}},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]}]}
`)
	for name, test := range map[string]struct {
		broken, edit repository
		want         string
	}{
		"a dependsOn that points the wrong way": {
			repository{"cluster/a.yaml": kustomization("apps"), "cluster/i.yaml": kustomization("infra", after("apps")),
				"infra/crd.yaml": definition("a"), "apps/w.yaml": widget("a", "w")},
			repository{"cluster/a.yaml": kustomization("apps", after("infra")), "cluster/i.yaml": kustomization("infra")},
			"flux-deadlock cluster/i.yaml:5 remove this entry of dependsOn, and add infra to the dependsOn of Kustomization flux-system/apps (cluster/a.yaml:1)"},
		"a custom resource beside the release that brings its CRD": {
			operator.with(repository{"cluster/i.yaml": kustomization("infra"), "infra/w.yaml": widget("a", "w")}),
			repository{"infra/w.yaml": "", "apps/w.yaml": widget("a", "w"), "cluster/a.yaml": kustomization("apps", after("infra")),
				"cluster/i.yaml": kustomization("infra", checks("helm.toolkit.fluxcd.io/v2", "HelmRelease", "op"))},
			"flux-deadlock infra/w.yaml:1 move widget/w to a Kustomization of its own, with infra in its dependsOn, and list HelmRelease flux-system/op under"},
		"a Namespace that only a dependant makes": {
			repository{"cluster/a.yaml": kustomization("apps", after("infra")), "cluster/i.yaml": kustomization("infra"),
				"infra/c.yaml": plain("ConfigMap", "shop", "c", ""), "apps/n.yaml": namespace("shop")},
			repository{"apps/n.yaml": "", "infra/n.yaml": namespace("shop")},
			"flux-deadlock apps/n.yaml:1 move namespace/shop to Kustomization flux-system/infra"},
		"a Secret that only a dependant makes, under wait": {
			repository{"cluster/a.yaml": kustomization("apps", after("infra")), "cluster/i.yaml": kustomization("infra", wait),
				"infra/d.yaml": deployment("web", "login"), "apps/s.yaml": plain("Secret", "flux-system", "login", "")},
			repository{"apps/s.yaml": "", "infra/s.yaml": plain("Secret", "flux-system", "login", "")},
			"flux-deadlock apps/s.yaml:1 move flux-system/secret/login to Kustomization flux-system/infra"},
		"variables that a Kustomization makes for itself": {
			repository{"cluster/a.yaml": kustomization("apps", "postBuild: {substituteFrom: [{kind: ConfigMap, name: c}]}"),
				"apps/c.yaml": plain("ConfigMap", "flux-system", "c", "")},
			repository{"apps/c.yaml": "", "cluster/c.yaml": plain("ConfigMap", "flux-system", "c", "")},
			"flux-deadlock apps/c.yaml:1 move flux-system/configmap/c to Kustomization flux-system/flux-system"},
		"a release in the namespace that it creates": {
			operator.with(repository{"cluster/i.yaml": kustomization("infra", "targetNamespace: ops"),
				"infra/op.yaml": release("op", "install: {createNamespace: true}")}),
			repository{"infra/n.yaml": namespace("ops")},
			"flux-deadlock infra/op.yaml:1 add a Namespace ops to Kustomization flux-system/infra"},
		"a cycle of dependsOn": {
			repository{"cluster/a.yaml": kustomization("apps", after("infra")), "cluster/i.yaml": kustomization("infra", after("apps")),
				"infra/n.yaml": namespace("i"), "apps/n.yaml": namespace("a")},
			repository{"cluster/a.yaml": kustomization("apps")},
			"flux-deadlock cluster/a.yaml:5 remove this entry of dependsOn"},
		"a child that depends on a parent that waits": {
			repository{"cluster/i.yaml": kustomization("infra", wait), "infra/a.yaml": kustomization("apps", after("infra")), "apps/n.yaml": namespace("a")},
			repository{"infra/a.yaml": kustomization("apps")},
			"flux-deadlock infra/a.yaml:5 remove this entry of dependsOn"},
		"a dependsOn that names nothing": {
			repository{"cluster/a.yaml": kustomization("apps", after("gone")), "apps/n.yaml": namespace("a")},
			repository{"cluster/a.yaml": kustomization("apps")},
			"flux-deadlock cluster/a.yaml:5 correct the name, or remove this entry"},
		"a CRD with no dependsOn": {
			repository{"cluster/a.yaml": kustomization("apps"), "cluster/i.yaml": kustomization("infra"), "infra/crd.yaml": definition("a"),
				"apps/w.yaml": widget("a", "w")},
			repository{"cluster/a.yaml": kustomization("apps", after("infra"))},
			"flux-missing-dependency cluster/a.yaml:1 add infra to the dependsOn of Kustomization flux-system/apps"},
		"a chart's CRD behind a dependsOn that does not wait": {
			operator.with(repository{"cluster/a.yaml": kustomization("apps", after("infra")), "cluster/i.yaml": kustomization("infra"),
				"apps/w.yaml": widget("a", "w")}),
			repository{"cluster/i.yaml": kustomization("infra", checks("helm.toolkit.fluxcd.io/v2", "HelmRelease", "op"))},
			"flux-missing-dependency cluster/i.yaml:1 list HelmRelease flux-system/op under the healthChecks of Kustomization flux-system/infra"},
		"a release that needs another's CRD": {
			operator.with(repository{"cluster/i.yaml": kustomization("infra"), "infra/web.yaml": release("web"),
				"charts/web/Chart.yaml": chartFile("web"), "charts/web/templates/w.yaml": widget("a", "w")}),
			repository{"infra/web.yaml": release("web", after("op"))},
			"flux-missing-dependency infra/web.yaml:1 add op to the dependsOn of HelmRelease flux-system/web"},
		"a webhook with no dependsOn": {
			repository{"cluster/a.yaml": kustomization("apps"), "cluster/i.yaml": kustomization("infra"),
				"infra/hook.yaml": webhook, "apps/c.yaml": plain("ConfigMap", "default", "c", "")},
			repository{"cluster/a.yaml": kustomization("apps", after("infra")), "cluster/i.yaml": kustomization("infra", checks("apps/v1", "Deployment", "hook"))},
			"flux-missing-dependency cluster/a.yaml:1 add infra to the dependsOn of Kustomization flux-system/apps, and list flux-system/deployment/hook under"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := test.broken.findings(t); len(got) != 1 || !strings.HasPrefix(got[0], test.want) {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
			if got := test.broken.with(test.edit).findings(t); len(got) > 0 {
				t.Errorf("after the edit: %q", got)
			}
		})
	}
}

func TestWhatFluxGetsThroughIsNoFinding(t *testing.T) {
	reversed := repository{"cluster/a.yaml": kustomization("apps", "dependsOn: [{name: infra}]"), "cluster/i.yaml": kustomization("infra", "wait: true")}
	for name, r := range map[string]repository{
		"a CRD beside its instance":          {"cluster/all.yaml": stream(widget("a", "w"), definition("a"))},
		"a root that lists itself and waits": {"cluster/n.yaml": namespace("a"), "cluster/sync.yaml": kustomization("flux-system", "path: ./cluster", "wait: true")},
		"a release that both the root and its child apply": {"cluster/k.yaml": kustomization("apps", "path: ./cluster/apps"),
			"cluster/v.yaml": plain("ConfigMap", "flux-system", "v", "data: {values.yaml: '{}'}"), "charts/web/Chart.yaml": chartFile("web"),
			"cluster/apps/web.yaml": release("web", "valuesFrom: [{kind: ConfigMap, name: v}]")},
		"a late Secret with no wait": reversed.with(repository{"cluster/i.yaml": kustomization("infra"),
			"infra/d.yaml": deployment("web", "login"), "apps/s.yaml": plain("Secret", "flux-system", "login", "")}),
		"a Namespace in two places": reversed.with(repository{"infra/c.yaml": stream(plain("ConfigMap", "shop", "c", ""), namespace("shop")),
			"apps/n.yaml": namespace("shop")}),
		"a chart that asks whether a kind is served": reversed.with(repository{"apps/crd.yaml": definition("a"), "infra/web.yaml": release("web"),
			"charts/web/Chart.yaml": chartFile("web"),
			"charts/web/templates/w.yaml": `{{ if .Capabilities.APIVersions.Has "a.example.com/v1" }}` + widget("a", "w") +
				"{{ end }}"}),
		"a CRD that a Config calls provided": reversed.with(repository{"apps/crd.yaml": definition("a"), "infra/w.yaml": widget("a", "w"),
			"cluster/config.yaml": "{apiVersion: kdag.dev/v1, kind: Config, provided: [{name: widgets.a.example.com}]}"}),
	} {
		t.Run(name, func(t *testing.T) {
			if got := r.findings(t); len(got) > 0 {
				t.Errorf("got %q", got)
			}
		})
	}
}
