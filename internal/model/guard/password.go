package guard

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

// checkPassword keeps a Secret as long as a PVC that its workload used. A database could not open its data with a new password.
func checkPassword(d *decision, id object.ID) reason {
	if d.Purpose != Delete && d.Purpose != Prune || len(d.claimsOf[id]) == 0 || !d.Goes(id) {
		return reason{}
	}
	for _, pvc := range d.claimsOf[id] {
		switch text := "may hold the password to " + pvc.Short() + ", which stays"; {
		case !d.stays[pvc] || d.Cluster.Presence(pvc) == live.Absent:
		case !d.DeleteData:
			return because(text + "; --delete-data removes it")
		case d.Purpose == Delete || d.targets[pvc] || checkKeep(d, pvc).text != "":
			// Otherwise the PVC has passed to another workload, and the flag is for the Secret.
			return because(text)
		}
	}
	return reason{}
}

// A usage is what the pods of one workload use.
type usage struct {
	claims, secrets []object.ID
	// release names the workload's Helm release, or is empty.
	release string
}

// indexClaims gives, for each Secret, the PVCs that were mounted beside it by a workload which lets go of it now, or did so in an earlier run.
// An application that reads its database's password has keys to that data too, so its other Secrets count, within one release.
func (d *decision) indexClaims() map[object.ID][]object.ID {
	claimsOf := map[object.ID][]object.ID{}
	var usages []usage
	for _, id := range slices.Concat(d.Targets, slices.Collect(maps.Keys(d.Cluster.Objects))) {
		u := d.usageOf(id)
		usages = append(usages, u)
		for _, secret := range u.secrets {
			claimsOf[secret] = append(claimsOf[secret], u.claims...)
		}
	}
	direct := maps.Clone(claimsOf)
	for _, u := range usages {
		own := slices.DeleteFunc(u.secrets, func(secret object.ID) bool { return u.release == "" || d.Members[secret].Release.String() != u.release })
		for _, shared := range own {
			for _, secret := range own {
				claimsOf[secret] = slices.Concat(claimsOf[secret], direct[shared])
			}
		}
	}
	for id, m := range d.Members {
		if len(m.Claims) > 0 {
			claimsOf[id] = slices.Concat(claimsOf[id], m.Claims)
		}
	}
	for secret, claims := range claimsOf {
		claimsOf[secret] = slices.Compact(slices.SortedFunc(slices.Values(claims), object.ID.Compare))
	}
	return claimsOf
}

// usageOf returns the PVCs of a workload, and those of its Secrets that it lets go of.
func (d *decision) usageOf(id object.ID) usage {
	content := d.content(id)
	if content == nil || !kinds.IsWorkload(id.GroupKind()) && kinds.BuiltIn(id.GroupKind()) {
		return usage{}
	}
	// A pruned Job does not count: each upgrade may prune one.
	goes := slices.ContainsFunc(append(d.Ancestors(id), id), func(owner object.ID) bool {
		return d.targets[owner] && (d.Purpose != Prune || owner.GroupKind() != kinds.Job)
	})
	u := usage{claims: slices.Clone(d.templateClaims[id]), release: d.Members[id].Release.String()}
	for _, template := range pods.Templates(&object.Object{ID: id, Unstructured: unstructured.Unstructured{Object: content}}) {
		for _, used := range template.References(id.Namespace) {
			_, member := d.Members[used.ID]
			switch kind := used.ID.GroupKind(); {
			case kind == kinds.PVC:
				u.claims = append(u.claims, used.ID)
			case kind != kinds.Secret || used.Pull:
			// An operator mounts its configuration as Secrets too, so of those that it made only the ones in the environment count.
			case goes && (member || d.targets[used.ID] || used.Use == pods.Environment), d.Remaining[id] && d.isDroppedPassword(used.ID):
				u.secrets = append(u.secrets, used.ID)
			}
		}
	}
	return u
}

// isDroppedPassword reports a Secret that has left its chart, whose values nobody may have typed. One with a hash in its name has a successor.
func (d *decision) isDroppedPassword(secret object.ID) bool {
	return d.targets[secret] && d.Members[secret].Release.To != nil && pods.WithoutHash(secret) == secret
}
