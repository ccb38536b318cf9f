package children

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
)

// namesImage matches the fields that operators make an image from.
var namesImage = regexp.MustCompile(`(?i)image|version|^tag$|^repository$`)

func withoutDigest(image string) string {
	image, _, _ = strings.Cut(image, "@")
	return image
}

// splitImage gives the repository and the tag of an image. The tag may be empty.
func splitImage(image string) (repository, tag string) {
	image = withoutDigest(image)
	if i := strings.LastIndexAny(image, ":/"); i >= 0 && image[i] == ':' {
		return image[:i], image[i+1:]
	}
	return image, ""
}

// sameVersion reports whether a tag and the value of a field are one version, as v1.2 and 1.2 are.
func sameVersion(tag, value string) bool {
	return tag != "" && strings.TrimPrefix(tag, "v") == strings.TrimPrefix(withoutDigest(value), "v")
}

// replacedImage returns the change by which a write has replaced an image as a whole, its repository or its tag.
// It returns nil if there is none, or if the spec still asks for the image.
func replacedImage(image string, replaced []replacement, spec []setting) *record.ImageChange {
	repository, tag := splitImage(image)
	inSpec := func(matches func(value string) bool) bool {
		return slices.ContainsFunc(spec, func(s setting) bool { return matches(s.value) && namesImage.MatchString(s.name) })
	}
	for _, r := range replaced {
		if !namesImage.MatchString(r.name) {
			continue
		}
		sameRepository := slices.DeleteFunc(slices.Clone(r.successors), func(value string) bool {
			other, _ := splitImage(value)
			return other != repository
		})
		change := &record.ImageChange{From: image, To: r.successors}
		switch {
		case r.value == image && len(sameRepository) > 0:
			change.To = sameRepository
		case r.value == image, r.value == repository && len(sameRepository) == 0:
		case sameVersion(tag, r.value) && !inSpec(func(value string) bool { return sameVersion(tag, value) }):
			change.To = nil
			for _, version := range r.successors {
				version = strings.TrimPrefix(withoutDigest(version), "v")
				change.To = append(change.To, repository+":"+version, repository+":v"+version)
			}
		default:
			continue
		}
		if !inSpec(func(value string) bool { return value == image || withoutDigest(value) == image }) {
			return change
		}
	}
	return nil
}

// otherTag returns a change if an image has the repository of the resource's main image, and another tag. It needs no earlier spec.
func otherTag(image string, owner *live.Object) *record.ImageChange {
	main := mainImage(owner)
	wanted, _ := splitImage(main)
	if repository, tag := splitImage(image); repository != wanted || tag == "" || strings.HasPrefix(image, main) {
		return nil
	}
	return &record.ImageChange{From: image, To: []string{main}}
}

// mainImage returns the image that a resource names at the top of its spec, without its digest, or "".
func mainImage(o *live.Object) string {
	if o.Content == nil {
		return ""
	}
	return withoutDigest(cmp.Or(field.String(o.Content.Object, "spec", "image"), field.String(o.Content.Object, "spec", "imageName")))
}

// isAwaited reports whether a workload with the old image should run pods, while none has the new image.
// Some operators keep the old workload for a while beside the new one.
func isAwaited(change record.ImageChange, old *live.Object, images []ownedSetting) bool {
	return field.Int(old.Content.Object, 1, "spec", "replicas") > 0 && !slices.ContainsFunc(images, func(image ownedSetting) bool {
		return image.value != change.From && slices.ContainsFunc(change.To, func(value string) bool { return strings.Contains(image.value, withoutDigest(value)) })
	})
}
