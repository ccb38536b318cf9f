package selector

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"kdag.dev/kdag/object"
)

// shortNames are kubectl's, for the kinds that manifests usually hold.
var shortNames = map[string]string{
	"cj": "cronjob", "cm": "configmap", "crd": "customresourcedefinition", "crds": "customresourcedefinition",
	"deploy": "deployment", "ds": "daemonset", "hpa": "horizontalpodautoscaler", "ing": "ingress", "netpol": "networkpolicy",
	"ns": "namespace", "pdb": "poddisruptionbudget", "po": "pod", "pv": "persistentvolume", "pvc": "persistentvolumeclaim",
	"quota": "resourcequota", "rs": "replicaset", "sa": "serviceaccount", "sc": "storageclass", "sts": "statefulset", "svc": "service",
}

// KindMatches reports whether a kind as people type it is the ID's: in any
// case, singular, plural or short, and with or without ".group".
func KindMatches(typed string, id object.ID) bool {
	name, group, qualified := strings.Cut(strings.ToLower(typed), ".")
	if name == "" || id.Kind == "" || qualified && group != id.Group {
		return false
	}
	if strings.EqualFold(name, id.Kind) || strings.EqualFold(shortNames[name], id.Kind) {
		return true
	}
	if !strings.HasSuffix(name, "s") {
		return false
	}
	plural, _ := meta.UnsafeGuessKindToResource(id.GroupKind().WithVersion(""))
	return name == plural.Resource
}
