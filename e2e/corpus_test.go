package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/internal/testing/corpus"
	"kdag.dev/kdag/internal/testing/long"
)

func (b *bed) wantWorkloadsReady() {
	b.Helper()
	const counts = `{range .items[*]}{.metadata.name} {.spec.replicas}{.status.desiredNumberScheduled} ` +
		`{.status.availableReplicas}{.status.numberAvailable}{"\n"}{end}`
	// An autoscaler may still be adding pods of its own.
	for line := range strings.Lines(b.get("deployments,statefulsets,daemonsets -A", counts)) {
		if f := strings.Fields(line); f[1] != "0" && (len(f) < 3 || f[2] == "0") {
			b.Errorf("not ready: %s", line)
		}
	}
}

func (b *bed) wantNothingRunningOrTerminating() {
	b.Helper()
	if left := b.kubectl("get", "deployments,statefulsets,daemonsets,jobs,validatingwebhookconfigurations,mutatingwebhookconfigurations",
		"-A", "-o", "name"); left != "" {
		b.Errorf("left behind:\n%s", left)
	}
	if stuck := b.get("namespaces,crds,pvc -A", "{.items[?(@.metadata.deletionTimestamp)].metadata.name}"); stuck != "" {
		b.Errorf("left Terminating: %s", stuck)
	}
}

// This is not parallel: it takes both cores of a small machine.
func TestLongKubeflow(t *testing.T) {
	long.Test(t)
	tree, rendered := corpus.Path(t, "kubeflow", "tree", "example"), corpus.Path(t, "kubeflow", "install.yaml")
	b := alone(t)
	b.kdag("apply", "--parallel", "--name", "kubeflow", "--timeout", "8m", "-k", tree).has("611 created")
	b.wantWorkloadsReady()
	b.wantInjected()
	install := b.audit().where(func(r sandbox.Request) bool { return r.User == sandbox.ClientUser })
	t.Logf("install: %d requests, %d refused writes", len(install), len(install.refused()))
	if len(install.refused()) > 30 {
		b.wantNone("refused", install.refused())
	}

	start := time.Now()
	b.kdag("apply", "--name", "kubeflow", "-f", rendered).has("611 unchanged")
	again := b.audit().since(start).writes()
	if t.Logf("second apply: %d writes", len(again)); len(again) > 40 {
		b.wantNone("written again", again)
	}
	b.kdag("plan", "--name", "kubeflow", "--exit-code", "-f", rendered)

	out := b.kdag("delete", "--yes", "--name", "kubeflow", "--timeout", "8m", "-f", rendered)
	b.wantNothingRunningOrTerminating()
	for _, claim := range []string{"katib-mysql", "minio-pvc", "mysql-pv-claim"} {
		out.hasLine(claim, "holds data")
		b.wantPresent("pvc/" + claim + " -n kubeflow")
	}
	b.kdag("delete", "--yes", "--delete-data", "--name", "kubeflow")
	b.wantNothingRunningOrTerminating()
	var left []string
	for _, o := range b.kdag("plan", "--delete", "--delete-data", "-o", "json", "-f", rendered).document().Objects {
		if o.Action != "unchanged" {
			left = append(left, o.ID)
		}
	}
	policies := strings.Fields(b.get("crds", `{.items[*].metadata.annotations.helm\.sh/resource-policy}`))
	if len(left) != 19 || len(policies) != 19 || slices.ContainsFunc(left, func(id string) bool { return !strings.Contains(id, "CustomResourceDefinition") }) {
		t.Errorf("want the 19 CRDs that are marked keep, and got %v", left)
	}
}

func (b *bed) wantInjected() {
	b.Helper()
	injected := strings.Fields(b.get("namespaces -l istio-injection=enabled", "{.items[*].metadata.name}"))
	var pods corev1.PodList
	must(b.T, json.Unmarshal([]byte(b.kubectl("get", "pods", "-A", "-o", "json")), &pods))
	checked := 0
	for _, pod := range pods.Items {
		if slices.Contains(injected, pod.Namespace) && pod.Labels["sidecar.istio.io/inject"] != "false" {
			if checked++; !strings.Contains(pod.Annotations[sandbox.MutatedAnnotation], "istio-sidecar-injector") {
				b.Errorf("pod %s/%s missed its sidecar", pod.Namespace, pod.Name)
			}
		}
	}
	if checked < 20 {
		b.Errorf("only %d pods are in injected namespaces", checked)
	}
}

func TestLongCorpusInstallsTwiceAndDeletes(t *testing.T) {
	long.Test(t)
	root := corpus.Path(t)
	t.Parallel()
	for name, sets := range map[string][]string{
		"first":  {"cert-manager-samplewebhook", "ingress-nginx", "metallb", "metrics-server", "keda"},
		"second": {"kube-prometheus", "argo-cd", "knative-serving", "microservices-demo"},
	} {
		t.Run(name, func(t *testing.T) {
			b := fresh(t)
			for _, set := range sets {
				input, namespace := root+"/"+set+"/install.yaml", "default"
				switch set {
				case "kube-prometheus":
					input = root + "/" + set + "/manifests"
				case "cert-manager-samplewebhook":
					namespace = "cert-manager"
				}
				t.Log(set)
				b.kdag("check", "-n", namespace, input)
				b.kdag("apply", "-n", namespace, "--create-namespace", input)
				b.wantWorkloadsReady()
				b.kdag("apply", "-n", namespace, input).lacks("updated", "reverts")
				b.kdag("delete", "-n", namespace, "--yes", input)
				b.wantNothingRunningOrTerminating()
			}
		})
	}
}

func TestCorpusDeclaredOrders(t *testing.T) {
	long.Test(t)
	kpt, kapp := corpus.Path(t, "kpt-depends-on", "install.yaml"), corpus.Path(t, "kapp-resource-ordering", "install.yaml")
	b := shared(t)
	b.kdag("apply", kpt, kapp)
	b.inOrder(b.up("statefulsets/wordpress-mysql"), b.applied("deployments/wordpress"))
	b.inOrder(b.up("statefulsets/wordpress-mysql"), b.applied("services/wordpress"))
	b.inOrder(b.up("deployments/redis-primary"), b.applied("deployments/redis-replica"), b.up("deployments/redis-replica"), b.applied("jobs/sync-check"))
	b.kdag("delete", "--yes", kpt, kapp)
	b.inOrder(b.deleted("deployments/wordpress"), b.deleted("statefulsets/wordpress-mysql"))
	b.inOrder(b.deleted("jobs/sync-check"), b.deleted("deployments/redis-replica"), b.deleted("deployments/redis-primary"))
}
