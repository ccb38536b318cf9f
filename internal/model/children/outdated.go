package children

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
)

// Outdated is a sign that an operator has yet to start a rollout, whatever its status says.
// Waiting cannot show whether the operator is slow or the change needs no rollout. The values in the workloads often can.
type Outdated struct {
	// Reason is empty if there is no such sign.
	Reason string
	// Image is set if a workload still has an image that the resource has replaced. Any other sign may be chance.
	Image *record.ImageChange
}

// A Change is what is known of the last change to a resource. Both fields may be nil.
type Change struct {
	// Before is the resource before this run wrote it.
	Before *live.Object
	// Image is what an earlier run was still waiting for when it ended.
	Image *record.ImageChange
}

// An ownedSetting is a setting of a workload.
type ownedSetting struct {
	setting
	workload *live.Object
}

// findOutdated compares the workloads that should run pods with the resource's spec, and with its last change.
// isTouched says that a workload has been written since the resource was.
func findOutdated(owner *live.Object, change Change, workloads []*live.Object, isTouched bool) Outdated {
	var all, images []ownedSetting
	for _, w := range workloads {
		if runsToEnd(w) || w.Terminating() || w.Ended() {
			continue
		}
		for _, s := range settingsOf(w) {
			if all = append(all, ownedSetting{s, w}); s.name == "image" {
				images = append(images, ownedSetting{s, w})
			}
		}
	}
	spec := settingsOf(owner)
	replaced := replacements(settingsOf(change.Before), spec)
	for _, image := range images {
		c := cmp.Or(change.of(image.value), replacedImage(image.value, replaced, spec), otherTag(image.value, owner))
		if c != nil && isAwaited(*c, image.workload, images) {
			return Outdated{Reason: fmt.Sprintf("its operator has not changed %s, which still has the image %s", image.workload.ID().Short(), image.value), Image: c}
		}
	}
	if isTouched || len(images) == 0 || change.Before == nil || change.Before.Content == nil {
		return Outdated{}
	}
	wanted := mainImage(owner)
	if wanted != mainImage(change.Before) && !slices.ContainsFunc(images, func(s ownedSetting) bool { return strings.Contains(s.value, wanted) }) {
		return Outdated{Reason: "its operator has not given the new image to any workload"}
	}
	for _, r := range replaced {
		if i := slices.IndexFunc(all, r.wasCopiedTo); i >= 0 {
			return Outdated{Reason: fmt.Sprintf("its operator has not changed %s, which still has the old value of the field %q", all[i].workload.ID().Short(), r.name)}
		}
	}
	return Outdated{}
}

// of returns the change of an image that an earlier run waited for, or nil.
func (c Change) of(image string) *record.ImageChange {
	if c.Image == nil || c.Image.From != image {
		return nil
	}
	return c.Image
}

// A value or a field name that many workloads have says nothing of where it came from.
var (
	commonValues = []string{"true", "false", "0", "1"}
	commonNames  = []string{"name", "type", "kind", "protocol", "revisionName"}
)

// wasCopiedTo reports whether a workload has the old value in a field of the same name, or in a container's flag or environment variable.
func (r replacement) wasCopiedTo(s ownedSetting) bool {
	switch {
	case slices.Contains(commonNames, r.name):
		return false
	case r.name == "replicas" || s.name == r.name:
		return s.setting == r.setting
	case slices.Contains(commonValues, r.value):
		return false
	case s.name == "args" || s.name == "command":
		return strings.HasSuffix(s.value, "="+r.value)
	}
	return s.value == r.value && slices.Contains([]string{"value", "secretName", "memory", "cpu"}, s.name)
}
