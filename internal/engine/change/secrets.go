package change

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// warnOfSecretChanges names the keys that change in each live Secret which a chart or a
// rollback writes. Nobody has typed those values, so nobody may expect them to change.
func (d *decider) warnOfSecretChanges() {
	byID := map[object.ID]*object.Object{}
	for _, secret := range d.Cluster.Secrets {
		byID[secret.ID] = secret
	}
	for step, current := range d.updates {
		if byID[step.ID] == nil || step.Object.Release == nil && d.Rollback == nil {
			continue
		}
		intent := d.write(step.ID).intentOf(step)
		now, wanted := field.StringMap(byID[step.ID].Object, "data"), field.StringMap(d.write(step.ID).Outgoing(step, intent.Body, intent.TakeOver(current)), "data")
		var keys []string
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			if old, had := now[key]; had && old != wanted[key] || !had && d.Rollback != nil {
				keys = append(keys, key)
			}
		}
		former := field.StringMap(intent.Former, "data")
		if dropped := slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(key string) bool {
			_, stays := wanted[key]
			_, wasOurs := former[key]
			return stays || !wasOurs && !fieldowner.OnlyOurs(current, key)
		}); len(dropped) > 0 {
			d.warn("secret-changes", step.ID, "%s loses the key %s, with its value", step.ID.Short(), strings.Join(dropped, ", "))
		}
		if len(keys) > 0 && d.Rollback != nil {
			d.warn("secret-changes", step.ID, "%s: the rollback restores the old value of %s", step.ID.Short(), strings.Join(keys, ", "))
		} else if len(keys) > 0 {
			d.warn("secret-changes", step.ID, "%s: the apply changes the value of %s", step.ID.Short(), strings.Join(keys, ", "))
		}
	}
}

// passwordsOfKeptPVCs warns of each chart's Secret that goes while a PVC of the same workload stays. A database could not open its data with a new password.
func (r *Removal) passwordsOfKeptPVCs() (findings []planner.Finding) {
	pvcOf := map[object.ID]object.ID{} // by StatefulSet
	for _, m := range r.pvcs {
		if r.Kept[m.ID] != "" {
			pvcOf[statefulSetOf(m)] = m.ID
		}
	}
	warned := map[object.ID]bool{}
	for _, step := range stepsOf(r.Plan) {
		if !step.Action.Removes() || step.Object == nil || step.Object.Release == nil {
			continue
		}
		pvc, secrets := pvcOf[step.ID], []object.ID(nil)
		for _, template := range pods.Templates(step.Object) {
			for _, used := range template.References(step.ID.Namespace) {
				_, goes := r.Permits[used.ID]
				if kind := used.ID.GroupKind(); kind == kinds.PVC && r.Kept[used.ID] != "" {
					pvc = used.ID
				} else if kind == kinds.Secret && goes && !used.Pull {
					secrets = append(secrets, used.ID)
				}
			}
		}
		for _, secret := range secrets {
			if pvc.Name != "" && !warned[secret] {
				warned[secret] = true
				findings = append(findings, planner.Finding{Severity: planner.Warning, Code: "secret-goes", Object: secret,
					Message: fmt.Sprintf("%s goes while %s stays, and may hold the password to that data; to keep it: kubectl annotate -n %s secret/%s kdag.dev/keep=true",
						secret.Short(), pvc.Short(), secret.Namespace, secret.Name)})
			}
		}
	}
	return findings
}
