package change

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/guard"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// checkOverwrites asks the guard about each update, and refuses the run if one would lose something.
func (d *decider) checkOverwrites() error {
	var refused []string
	for step, current := range d.updates {
		overwrite := guard.Overwrite{Policy: d.policy, Wanted: step.Object, Cluster: d.Cluster, Sets: d.sets}
		if step.ID.GroupKind() == kinds.Secret {
			release := d.changeOf(step.Object.Release)
			// Helm makes a hook's Secret anew, so a member may be one that kdag has never written.
			overwrite.Adopt = d.write(step.ID).Adopt || step.Handling.Hook != nil && release != nil && release.Before.Installed && helmWrote(current)
			overwrite.Installs = release != nil && !release.Installed && d.Rollback == nil && !slices.ContainsFunc(d.Load.Helm.Rerender, release.Named)
			intent := d.write(step.ID).intentOf(step)
			overwrite.Sent = d.write(step.ID).Outgoing(step, intent.Body, intent.TakeOver(current))
		}
		if why := guard.RefusalOf(overwrite); why != "" {
			refused = append(refused, "\n  "+object.Fault{Source: step.Object.Source, Message: step.ID.Short() + " " + why}.String())
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return refuse("some objects may not be overwritten:%s", truncatedLines(refused))
}

// leavePaused leaves each live object that someone has marked, so that a fix by hand stands.
func (d *decider) leavePaused() {
	for step, current := range d.updates {
		if mark := annotations.Read(current.Manifest()).Paused; mark != "" && !fieldowner.OnlyOurs(current, mark.Key()) {
			step.Handling.CreateOnly = true
			d.warn("paused", step.ID, "%s stays as it is, because the live object is %s", step.ID.Short(), mark.Reason())
		}
	}
}

func helmWrote(current *live.Object) bool {
	return slices.ContainsFunc(current.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return strings.EqualFold(e.Manager, "helm") })
}
