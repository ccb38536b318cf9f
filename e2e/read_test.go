package e2e

import (
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/jsonpath"
)

// commonKinds are read without starting kubectl. The keys are kubectl's names for them.
var commonKinds = map[string]struct {
	group, resource string
	clusterScoped   bool
}{
	"configmap":                      {"", "configmaps", false},
	"secret":                         {"", "secrets", false},
	"service":                        {"", "services", false},
	"serviceaccount":                 {"", "serviceaccounts", false},
	"pod":                            {"", "pods", false},
	"pvc":                            {"", "persistentvolumeclaims", false},
	"quota":                          {"", "resourcequotas", false},
	"deployment":                     {"apps", "deployments", false},
	"statefulset":                    {"apps", "statefulsets", false},
	"job":                            {"batch", "jobs", false},
	"lease":                          {"coordination.k8s.io", "leases", false},
	"namespace":                      {"", "namespaces", true},
	"pv":                             {"", "persistentvolumes", true},
	"crd":                            {"apiextensions.k8s.io", "customresourcedefinitions", true},
	"validatingwebhookconfiguration": {"admissionregistration.k8s.io", "validatingwebhookconfigurations", true},
}

// client returns a client for one of commonKinds, as the same user as kubectl.
func (b *bed) client(kind, namespace string) dynamic.ResourceInterface {
	b.Helper()
	known, ok := commonKinds[kind]
	if !ok {
		b.Fatalf("%s is not one of commonKinds", kind)
	}
	if known.clusterScoped {
		namespace = ""
	}
	return b.api.Resource(schema.GroupVersionResource{Group: known.group, Version: "v1", Resource: known.resource}).Namespace(namespace)
}

// readCommon reads KIND/NAME or "KIND/NAME -n NAMESPACE", and gives nil if it is absent. ok is false if only kubectl can read the object.
func (b *bed) readCommon(object string) (found *unstructured.Unstructured, ok bool) {
	b.Helper()
	words, namespace := strings.Fields(object), b.namespace
	if len(words) == 3 && words[1] == "-n" {
		words, namespace = words[:1], words[2]
	}
	kind, name, _ := strings.Cut(words[0], "/")
	if _, common := commonKinds[kind]; !common || name == "" || len(words) > 1 {
		return nil, false
	}
	found, err := b.client(kind, namespace).Get(b.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, true
	}
	must(b.T, err)
	return found, true
}

// get reads a field of an object, given as kubectl's arguments.
func (b *bed) get(object, path string) string {
	b.Helper()
	found, ok := b.readCommon(object)
	if !ok {
		return b.kubectl(append(strings.Fields("get "+object), "-o", "jsonpath="+path)...)
	}
	if found == nil {
		b.Fatalf("%s does not exist", object)
	}
	template := jsonpath.New(path).AllowMissingKeys(true)
	must(b.T, template.Parse(path))
	var text strings.Builder
	must(b.T, template.Execute(&text, found.Object))
	return strings.TrimSpace(text.String())
}

func (b *bed) exists(object string) bool {
	b.Helper()
	if found, ok := b.readCommon(object); ok {
		return found != nil
	}
	out, err := b.tryKubectl(append(strings.Fields("get "+object), "--ignore-not-found", "-o", "name")...)
	if err != nil && !strings.Contains(out, "doesn't have a resource type") && !strings.Contains(out, "could not find the requested resource") {
		b.Fatalf("kubectl get %s: %s", object, out)
	}
	return err == nil && out != ""
}

func (b *bed) wantField(object, path, want string) {
	b.Helper()
	if got := b.get(object, path); got != want {
		b.Errorf("%s has %s = %q, want %q", object, path, got, want)
	}
}

func (b *bed) wantPresent(objects ...string) {
	b.Helper()
	for _, object := range objects {
		if !b.exists(object) || b.get(object, "{.metadata.deletionTimestamp}") != "" {
			b.Errorf("%s is gone, or going", object)
		}
	}
}

func (b *bed) wantGone(objects ...string) {
	b.Helper()
	for _, object := range objects {
		if b.exists(object) {
			b.Errorf("%s is still there", object)
		}
	}
}
