package change

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func versionsOf(crd *object.Object) (names []string) {
	for _, version := range field.Maps(crd.Object, "spec", "versions") {
		names = append(names, field.String(version, "name"))
	}
	if legacy := field.String(crd.Object, "spec", "version"); legacy != "" {
		names = append(names, legacy)
	}
	return names
}

// MayDropVersions lists the CRDs whose stored versions the decision needs. served gives a kind's versions by discovery.
// A CRD is large, so one is read only if it drops a served version, or has been edited and so may have one that is not served.
func (r Request) MayDropVersions(cluster *live.Observation, served func(schema.GroupKind) []string) (crds []object.ID) {
	members := r.Record.ByID()
	for _, o := range r.Revision.Objects {
		current := cluster.Objects[o.ID]
		if o.ID.GroupKind() != kinds.CRD || current == nil {
			continue
		}
		kind, kept := kinds.DefinedBy(o.Object), versionsOf(o)
		changes := !r.Set.Given() || members[o.ID].Digest != r.Revision.ObjectDigest(o.ID)
		if slices.ContainsFunc(served(kind), func(v string) bool { return !slices.Contains(kept, v) }) || current.Generation > 1 && changes {
			crds = append(crds, o.ID)
		}
	}
	return crds
}

// checkStoredVersions finds what the server would refuse half-way through the run.
func (d *decider) checkStoredVersions() {
	for step := range d.updates {
		for _, stored := range d.Cluster.StoredVersions[step.ID] {
			if kept := versionsOf(step.Object); len(kept) > 0 && !slices.Contains(kept, stored) {
				remedy := fmt.Sprintf("keep %s in spec.versions with storage: false for now; "+
					"then write every object again (kubectl get %s -A -o json | kubectl replace -f -), "+
					"and take %[1]s out of status.storedVersions (kubectl edit crd %[2]s --subresource status)", stored, step.ID.Name)
				d.Main.Findings = append(d.Main.Findings, planner.Finding{Severity: planner.Error, Code: "stored-version", Object: step.ID,
					Source: step.Object.SourceOf("spec", "versions"), Remedy: remedy,
					Message: fmt.Sprintf("%s drops version %s, which is still in its status.storedVersions", step.ID.Short(), stored)})
			}
		}
	}
}
