package children

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/live"
)

// Outdated is a sign that an operator has yet to start a rollout, whatever its status says.
// Time cannot tell a slow operator from a change that needs no rollout, but the values in the workloads often can.
type Outdated struct {
	// Reason is empty if there is no such sign.
	Reason string
	// Certain is set for an image. Any other value may be in a workload by chance.
	Certain bool
}

// A setting is a string, or a number of replicas, with the name of the field that holds it.
type setting struct{ name, value string }

// settingsOf lists the settings in an object's spec, in a fixed order. An object that is nil, or was not read whole, has none.
func settingsOf(o *live.Object) (settings []setting) {
	var walk func(name string, value any)
	walk = func(name string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for key, item := range v {
				walk(key, item)
			}
		case []any:
			for _, item := range v {
				walk(name, item)
			}
		case string:
			if v != "" {
				settings = append(settings, setting{name, v})
			}
		case int64:
			if name == "replicas" {
				settings = append(settings, setting{name, fmt.Sprint(v)})
			}
		}
	}
	if o != nil && o.Content != nil {
		walk("", o.Content.Object["spec"])
	}
	slices.SortFunc(settings, func(a, b setting) int {
		return cmp.Or(strings.Compare(a.name, b.name), strings.Compare(a.value, b.value))
	})
	return settings
}

// A replacement is a setting whose value a write has taken out of the spec, with the values that fields of that name got instead.
type replacement struct {
	setting
	successors []string
}

// replacements leaves out a field that was only removed, since the operator's default may be the same value.
func replacements(before, after []setting) (replaced []replacement) {
	was, is := sets.New(before...), sets.New(after...)
	added, values := map[string][]string{}, sets.New[string]()
	for _, s := range after {
		values.Insert(s.value)
		if !was.Has(s) {
			added[s.name] = append(added[s.name], s.value)
		}
	}
	for _, old := range before {
		// A value that another field still has may stay in the workloads for good.
		if !is.Has(old) && len(added[old.name]) > 0 && (old.name == "replicas" || !values.Has(old.value)) {
			replaced = append(replaced, replacement{old, added[old.name]})
		}
	}
	return replaced
}

// namesImage matches the fields that operators make an image from.
var namesImage = regexp.MustCompile(`(?i)image|version|^tag$|^repository$`)

// splitImage gives the repository and the tag of an image. The tag may be empty.
func splitImage(image string) (repository, tag string) {
	image, _, _ = strings.Cut(image, "@")
	if i := strings.LastIndexAny(image, ":/"); i >= 0 && image[i] == ':' {
		return image[:i], image[i+1:]
	}
	return image, ""
}

// madeFrom reports whether a value is an image as a whole, its repository or its tag.
func madeFrom(image, value string) bool {
	repository, tag := splitImage(image)
	return slices.Contains([]string{image, repository, tag, strings.TrimPrefix(tag, "v")}, value)
}

// An ownedSetting is a setting of a workload.
type ownedSetting struct {
	setting
	workload *live.Object
}

// findOutdated compares the workloads that should run pods with the resource's spec, and with its spec before the write, which may be nil.
// isTouched says that a workload has been written since the resource was.
func findOutdated(owner, before *live.Object, workloads []*live.Object, isTouched bool) Outdated {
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
	replaced := replacements(settingsOf(before), settingsOf(owner))
	if old := oldImage(images, replaced, mainImage(owner)); old != nil {
		return Outdated{Reason: fmt.Sprintf("its operator has not changed %s, which still has the image %s", old.workload.ID().Short(), old.value), Certain: true}
	}
	if isTouched || len(images) == 0 || before == nil || before.Content == nil {
		return Outdated{}
	}
	if wanted := mainImage(owner); wanted != mainImage(before) && !slices.ContainsFunc(images, func(s ownedSetting) bool { return strings.Contains(s.value, wanted) }) {
		return Outdated{Reason: "its operator has not given the new image to any workload"}
	}
	for _, r := range replaced {
		if i := slices.IndexFunc(all, r.wasCopiedTo); i >= 0 {
			return Outdated{Reason: fmt.Sprintf("its operator has not changed %s, which still has the old value of the field %q", all[i].workload.ID().Short(), r.name)}
		}
	}
	return Outdated{}
}

// oldImage returns an image that the write replaced, or that has the repository of the resource's main image and another tag. It may return nil.
// The second test needs no earlier spec, so it also serves a retry and `kdag status`.
func oldImage(images []ownedSetting, replaced []replacement, main string) *ownedSetting {
	for _, r := range replaced {
		if old := withoutSuccessor(images, func(image string) bool { return madeFrom(image, r.value) }, r.successors); old != nil && namesImage.MatchString(r.name) {
			return old
		}
	}
	wanted, _ := splitImage(main)
	return withoutSuccessor(images, func(image string) bool {
		repository, tag := splitImage(image)
		return repository == wanted && tag != "" && !strings.Contains(image, main)
	}, []string{main})
}

// withoutSuccessor returns an old image that should run pods, or nil. It also returns nil if a new image is there too:
// some operators keep the old workload for a while.
func withoutSuccessor(images []ownedSetting, isOld func(image string) bool, successors []string) (old *ownedSetting) {
	for i, image := range images {
		if !isOld(image.value) {
			if slices.ContainsFunc(successors, func(value string) bool { return strings.Contains(image.value, value) }) {
				return nil
			}
		} else if old == nil && field.Int(image.workload.Content.Object, 1, "spec", "replicas") > 0 {
			old = &images[i]
		}
	}
	return old
}

// wasCopiedTo reports whether a workload has the old value in a field of the same name, or in a container's flag or environment variable.
func (r replacement) wasCopiedTo(s ownedSetting) bool {
	switch {
	case r.name == "replicas" || s.name == r.name:
		return s.setting == r.setting
	case slices.Contains([]string{"true", "false", "0", "1"}, r.value): // such a value is everywhere
		return false
	case s.name == "args" || s.name == "command":
		return strings.HasSuffix(s.value, "="+r.value)
	}
	return s.value == r.value && slices.Contains([]string{"value", "secretName", "memory", "cpu"}, s.name)
}

// mainImage returns the image that a resource names at the top of its spec, without its digest, or "".
func mainImage(o *live.Object) string {
	if o.Content == nil {
		return ""
	}
	image, _, _ := strings.Cut(cmp.Or(field.String(o.Content.Object, "spec", "image"), field.String(o.Content.Object, "spec", "imageName")), "@")
	return image
}
