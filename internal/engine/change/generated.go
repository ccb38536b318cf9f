package change

import (
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/pods"
	"kdag.dev/kdag/object"
)

// findReplaced notes, for each new ConfigMap or Secret, the newest leaving one whose name differs only in its hash.
func (d *decider) findReplaced() {
	newest := map[object.ID]*live.Object{}
	for _, step := range stepsOf(d.Prune) {
		key, current := pods.WithoutHash(step.ID), d.Cluster.Objects[step.ID]
		if current != nil && (newest[key] == nil || newest[key].CreationTimestamp.Before(&current.CreationTimestamp)) {
			newest[key] = current
		}
	}
	for _, step := range d.Main.Steps {
		if len(newest) > 0 && pods.WithoutHash(step.ID) != step.ID {
			d.write(step.ID).Replaces = newest[pods.WithoutHash(step.ID)]
		}
	}
}
