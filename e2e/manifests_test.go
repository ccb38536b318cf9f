package e2e

import (
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// These write manifests in YAML's flow style. Annotations are given as "key: value".

func object(apiVersion, kind, name, body string, annotations []string) string {
	if namespace, rest, ok := strings.Cut(name, "/"); ok {
		name = rest + ", namespace: " + namespace
	}
	quoted := make([]string, len(annotations))
	for i, annotation := range annotations {
		key, value, _ := strings.Cut(annotation, ": ")
		quoted[i] = fmt.Sprintf("%s: %q", key, value)
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, annotations: {%s}}\n%s", apiVersion, kind, name, strings.Join(quoted, ", "), body)
}

func namespace(name string) string { return object("v1", "Namespace", name, "", nil) }

func configMap(name string, annotations ...string) string {
	return object("v1", "ConfigMap", name, "data: {key: value}", annotations)
}

func secret(name, stringData string) string {
	return object("v1", "Secret", name, "stringData: {"+stringData+"}", nil)
}

func claim(name string, annotations ...string) string {
	return object("v1", "PersistentVolumeClaim", name, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}", annotations)
}

func lastPart(name string) string { return name[strings.LastIndex(name, "/")+1:] }

func deployment(name string, annotations ...string) string {
	return object("apps/v1", "Deployment", name, fmt.Sprintf(`spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      containers: [{name: main, image: 'example.com/app:1'}]`, lastPart(name)), annotations)
}

func job(name string, annotations ...string) string {
	return object("batch/v1", "Job", name, fmt.Sprintf(`spec:
  backoffLimit: 0
  template:
    metadata: {labels: {app: %s}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: 'example.com/app:1'}]`, lastPart(name)), annotations)
}

func service(name string) string {
	return object("v1", "Service", name, fmt.Sprintf("spec: {selector: {app: %s}, ports: [{port: 443}]}", lastPart(name)), nil)
}

// hinted gives a workload's pods hints for the sandbox, as "fail: image".
func hinted(workload string, hints ...string) string {
	return strings.Replace(workload, "    metadata: {", "    metadata: {annotations: {sandbox.kdag.dev/"+strings.Join(hints, ", sandbox.kdag.dev/")+"}, ", 1)
}

// startsAfter gives a workload pods that take that long to start.
func startsAfter(workload string, delay time.Duration) string {
	return hinted(workload, "start: "+delay.String())
}

// withSpec adds a line to a workload's spec, and withPodSpec one to its pods'.
func withSpec(workload, line string) string    { return workload + "\n  " + line }
func withPodSpec(workload, line string) string { return workload + "\n      " + line }

// crd defines the kind Widget in a group.
func crd(group string) string {
	return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets."+group, fmt.Sprintf(`spec:
  group: %s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}`, group), nil)
}

func promising(crd string) string {
	return crd + "\n    additionalPrinterColumns: [{name: Phase, type: string, jsonPath: .status.phase}]"
}

func widget(group, name string) string {
	return object(group+"/v1", "Widget", name, "spec: {size: 1}", nil)
}

// guard is a fail-closed webhook, served by namespace/service, over every write of some resources in that namespace.
func guard(name, served, resources string) string {
	namespace, service, _ := strings.Cut(served, "/")
	return object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name, fmt.Sprintf(`webhooks:
- name: %s.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: %s, name: %s}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
  rules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [%[4]s], scope: Namespaced}]`, name, namespace, service, resources), nil)
}

// ownedBy gives a manifest an owner that is in the cluster.
func (b *bed) ownedBy(manifest, owner string) string {
	reference := b.get(owner, "apiVersion: {.apiVersion}, kind: {.kind}, name: {.metadata.name}, uid: {.metadata.uid}")
	return strings.Replace(manifest, "metadata: {", "metadata: {ownerReferences: [{"+reference+"}], ", 1)
}

// create makes objects as someone other than kdag.
func (b *bed) create(documents ...string) {
	b.Helper()
	b.kubectl("create", "-f", b.file(documents...))
}

// hintPods waits until the namespace has a pod, and gives each pod a hint for the sandbox.
// It does not start kubectl, because on a busy machine the pod could complete meanwhile.
func (b *bed) hintPods(hint, value string) {
	b.Helper()
	pods, patch := b.client("pod", b.namespace), fmt.Appendf(nil, `{"metadata": {"annotations": {"sandbox.kdag.dev/%s": %q}}}`, hint, value)
	b.eventually("there is a pod", func() bool {
		list, err := pods.List(b.Context(), metav1.ListOptions{})
		must(b.T, err)
		for _, pod := range list.Items {
			_, err := pods.Patch(b.Context(), pod.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
			must(b.T, err)
		}
		return len(list.Items) > 0
	})
}
