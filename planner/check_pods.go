package planner

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

var missingCodes = map[schema.GroupKind]string{
	kinds.ServiceAccount: "missing-account",
	kinds.Secret:         "missing-secret",
	kinds.ConfigMap:      "missing-configmap",
	kinds.PVC:            "missing-claim",
	kinds.PriorityClass:  "missing-priority-class",
}

func checkPodReferences(c checker) {
	for _, n := range c.all(kinds.Workloads...) {
		for _, r := range n.references() {
			code := missingCodes[r.ID.GroupKind()]
			if code == "" || r.Optional || c.steps[r.ID] != nil || everyClusterHas(r.ID) || c.issued[r.ID] != nil {
				continue
			}
			makers := c.creators(r.ID)
			// Making a Secret or a ConfigMap at run time is routine, so one possible maker is enough for silence.
			if kind := r.ID.GroupKind(); kind == kinds.Secret || kind == kinds.ConfigMap {
				if len(makers) > 0 || c.mayBeGenerated(r.ID) {
					continue
				}
				makers = filter(c.workloads[n.ID.Namespace], func(other *node) bool { return other != n && other.runsToEnd() })
			}
			c.missing(code, n, r.ID, "has pods that "+r.Use+" "+r.ID.Short(), makers)
		}
	}
}

func everyClusterHas(id object.ID) bool {
	switch id.GroupKind() {
	case kinds.ServiceAccount:
		return id.Name == "default"
	case kinds.ConfigMap:
		return id.Name == "kube-root-ca.crt"
	}
	return id.GroupKind() == kinds.PriorityClass && strings.HasPrefix(id.Name, "system-")
}

// mayBeGenerated reports whether a custom resource beside an object
// names it, as an ExternalSecret or a SealedSecret does.
func (c checker) mayBeGenerated(id object.ID) bool {
	return slices.ContainsFunc(c.objects, func(n *node) bool {
		return n.ID.Namespace == id.Namespace && isCustom(n) &&
			(strings.HasPrefix(id.Name, n.ID.Name) || n.text("spec", "target", "name") == id.Name || n.text("spec", "secretName") == id.Name)
	})
}
