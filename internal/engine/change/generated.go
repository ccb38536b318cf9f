package change

import (
	"regexp"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// hashSuffix is what kustomize's generators, and many charts, add to a name.
var hashSuffix = regexp.MustCompile(`-[a-z0-9]{10}$|-[0-9a-f]{8,}$`)

func stem(id object.ID) object.ID {
	if kind := id.GroupKind(); kind == kinds.ConfigMap || kind == kinds.Secret {
		id.Name = hashSuffix.ReplaceAllString(id.Name, "-")
	}
	return id
}

// findReplaced notes, for each new ConfigMap or Secret, the newest leaving one whose name differs only in its hash.
func (d *decider) findReplaced() {
	newest := map[object.ID]*live.Object{}
	for _, step := range stepsOf(d.Prune) {
		key, current := stem(step.ID), d.Cluster.Objects[step.ID]
		if current != nil && (newest[key] == nil || newest[key].CreationTimestamp.Before(&current.CreationTimestamp)) {
			newest[key] = current
		}
	}
	for _, step := range d.Main.Steps {
		if len(newest) > 0 && stem(step.ID) != step.ID {
			d.write(step.ID).Replaces = newest[stem(step.ID)]
		}
	}
}
