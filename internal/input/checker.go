package input

import (
	"cmp"
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A checker is one call of Check.
type checker struct {
	reader.Report
	input    *Input
	options  object.LoadOptions
	releases []*object.Release
}

// Check gives each rendered object its ID, and finds what an API server is certain to refuse. It changes the objects.
// The error is [object.Faults], with the faults given and those of reading. The Bundle is never nil.
func (in *Input) Check(objects []*object.Object, releases []*object.Release, faults, warnings []object.Fault) (*object.Bundle, error) {
	c := &checker{input: in, options: in.Options, releases: releases}
	c.Faults, c.Warnings = slices.Concat(in.session.Faults, faults), slices.Concat(in.session.Warnings, warnings)
	for _, r := range in.readers {
		if finisher, ok := r.(reader.Finisher); ok {
			finisher.Finish(&c.Report)
		}
	}
	c.checkReleases()
	objects = c.identify(objects)
	c.recogniseReleases(objects)
	objects = c.mergeDuplicates(objects)
	c.settleNeeds(objects)
	c.validate(objects)

	hidden := slices.Compact(slices.Sorted(slices.Values(slices.Concat(in.session.Hidden, outsideSecrets(in.session.Decrypted, objects)))))
	bundle := &object.Bundle{Objects: objects, Releases: c.releases, Warnings: c.Warnings, Notes: in.session.Notes, Hidden: hidden, Selection: in.selection()}
	for _, u := range in.Units {
		if u.Kind == unit.Absent {
			bundle.Uninstalled = append(bundle.Uninstalled, u.Release)
		}
	}
	for _, o := range objects {
		o.Selection, o.Uninstalled = bundle.Selection, bundle.Uninstalled
	}
	if len(c.Faults) == 0 {
		return bundle, nil
	}
	slices.SortFunc(c.Faults, func(a, b object.Fault) int {
		return cmp.Or(cmp.Compare(a.Source.File, b.Source.File), cmp.Compare(a.Source.Line, b.Source.Line), cmp.Compare(a.Message, b.Message))
	})
	// A base that two overlays share would show each of its faults twice.
	return bundle, object.Faults(slices.CompactFunc(c.Faults, func(a, b object.Fault) bool { return a.String() == b.String() }))
}

// outsideSecrets leaves out the decrypted values that are those of a Secret. Those are hidden anyway, and stored only in that Secret's namespace.
func outsideSecrets(decrypted []string, objects []*object.Object) []string {
	inSecret := map[string]bool{}
	for _, o := range objects {
		if len(decrypted) > 0 && o.ID.GroupKind() == kinds.Secret {
			for _, section := range []string{"data", "stringData"} {
				for _, value := range field.StringMap(o.Object, section) {
					inSecret[value] = true
				}
			}
		}
	}
	// A file may be encrypted whole. Its kinds and names are printed in any plan, and a short value is part of too many texts.
	return slices.DeleteFunc(slices.Clone(decrypted), func(value string) bool {
		return inSecret[value] || len(value) < 4 || slices.ContainsFunc(objects, func(o *object.Object) bool {
			return slices.Contains([]string{o.GetAPIVersion(), o.ID.Kind, o.ID.Namespace, o.ID.Name}, value)
		})
	})
}

// checkReleases refuses two releases of one name, and a --rerender that names none.
func (c *checker) checkReleases() {
	first := map[string]*object.Release{}
	for _, release := range c.releases {
		if other := first[release.String()]; other != nil && release.Name != "" {
			c.Refuse(release.Source, fmt.Sprintf("the release %s is also at %s", release, other.Source))
		}
		first[release.String()] = release
	}
	for _, name := range c.options.Helm.Rerender {
		if !slices.ContainsFunc(c.releases, func(r *object.Release) bool { return r.Named(name) }) {
			c.Refuse(object.Source{}, "--rerender: the input has no release "+name)
		}
	}
}
