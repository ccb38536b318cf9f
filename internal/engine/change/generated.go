package change

import (
	"regexp"

	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/manifest"
)

// hashSuffix is what kustomize's generators, and many charts, add to a name.
var hashSuffix = regexp.MustCompile(`-[a-z0-9]{10}$|-[0-9a-f]{8,}$`)

// PreviousGenerated returns the leaving ConfigMap or Secret whose name differs from a new one's only in its hash, or nil.
func (c *ChangeSet) PreviousGenerated(id manifest.ID) *live.Object {
	if stem(id) == id {
		return nil
	}
	return c.leavingByStem()[stem(id)]
}

func stem(id manifest.ID) manifest.ID {
	if kind := id.GroupKind(); kind == kinds.ConfigMap || kind == kinds.Secret {
		id.Name = hashSuffix.ReplaceAllString(id.Name, "-")
	}
	return id
}

// indexLeavingByStem takes the newest, where several have one stem.
func (c *ChangeSet) indexLeavingByStem() map[manifest.ID]*live.Object {
	newest := map[manifest.ID]*live.Object{}
	for _, step := range stepsOf(c.Prune) {
		key, current := stem(step.ID), c.Cluster.Objects[step.ID]
		if current != nil && (newest[key] == nil || newest[key].CreationTimestamp.Before(&current.CreationTimestamp)) {
			newest[key] = current
		}
	}
	return newest
}
