package change

import (
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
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

// noteKeptKeys names the keys of a Secret that its first write leaves, though the manifest lacks them.
func (d *decider) noteKeptKeys() {
	for _, secret := range d.Cluster.Secrets {
		wanted, current := d.Revision.byID[secret.ID], d.Cluster.Objects[secret.ID]
		if wanted == nil || current == nil || fieldowner.Applied(current) || annotations.Read(wanted).Hook != nil {
			continue
		}
		var kept []string
		sent := field.Map(Body(wanted, d.Set, noSchema), "data")
		for _, key := range slices.Sorted(maps.Keys(field.Map(secret.Object, "data"))) {
			if _, isSent := sent[key]; !isSent {
				kept = append(kept, ".data."+key)
			}
		}
		if len(kept) > 0 && !slices.ContainsFunc(d.Main.Findings, func(f planner.Finding) bool { return f.Code == "hand-added" && f.Object == secret.ID }) {
			d.warn("hand-added", secret.ID, "%s: the apply leaves %s, which the manifest lacks", secret.ID.Short(), JoinTruncated(kept))
		}
	}
}
