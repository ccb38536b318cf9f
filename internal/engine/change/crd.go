package change

import (
	"cmp"
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/crdschema"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// CRDsToOverwrite lists the manifests of the live CRDs that the apply may change. A CRD is large, so only those are read whole.
func (r Request) CRDsToOverwrite(cluster *live.Observation) (crds []*object.Object) {
	for _, id := range r.toOverwrite(kinds.CRD, cluster) {
		crds = append(crds, r.Revision.byID[id])
	}
	return crds
}

// isShared reports a CRD from a chart's crds folder. It belongs to no release, and any number of sets may have it.
func isShared(o *object.Object) bool { return o.FromCRDs && o.ID.GroupKind() == kinds.CRD }

// leaveSharedCRDs leaves each live CRD from which a chart's crds folder would remove something, and one of another set's to which it adds nothing.
func (d *decider) leaveSharedCRDs() {
	for step, current := range d.updates {
		stored := d.Cluster.Definitions[step.ID]
		if stored == nil || !isShared(step.Object) {
			continue
		}
		if dropped := crdschema.Dropped(stored.CRD, step.Object.Object); len(dropped) > 0 {
			step.Handling.CreateOnly = true
			d.warn("crd-left", step.ID, "%s stays as it is, because the copy in the chart's crds folder lacks %s", step.ID.Short(), firstOf(dropped, idsShown))
		} else if d.sets.Other(current, d.Set) != "" && len(crdschema.Dropped(step.Object.Object, stored.CRD)) == 0 {
			step.Handling.CreateOnly = true
		}
	}
}

// checkStoredVersions finds what the server would refuse half-way through the run.
func (d *decider) checkStoredVersions() {
	for step := range d.updates {
		for _, stored := range field.Strings(cmp.Or(d.Cluster.Definitions[step.ID], &live.Definition{}).CRD, "status", "storedVersions") {
			if kept := crdschema.Versions(step.Object.Object); len(kept) > 0 && !slices.Contains(kept, stored) {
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
