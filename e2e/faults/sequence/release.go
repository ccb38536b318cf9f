package sequence

import (
	"regexp"
	"slices"
)

// Releases lists the names of an input's releases.
func (in *Input) Releases() (names []string) {
	for _, o := range in.Objects {
		if o.Release != "" && !slices.Contains(names, o.Release) {
			names = append(names, o.Release)
		}
	}
	return names
}

// Only gives one release of an input, with the input's Config.
func (in *Input) Only(release string) *Input {
	part := in.copyAs(in.Number)
	part.Part, part.Objects = release, slices.DeleteFunc(part.Objects, func(o Object) bool { return o.Release != release })
	return part
}

// With gives an input in which one release is as a part has it. It has no Config, since the two may disagree.
func (in *Input) With(part *Input) *Input {
	others := slices.DeleteFunc(slices.Clone(in.Objects), func(o Object) bool { return o.Release == part.Part })
	return &Input{Prefix: in.Prefix, Number: part.Number, Objects: append(others, part.Objects...)}
}

// A Catalog has every object of every input of a sequence, by name.
type Catalog map[string]Object

func catalogOf(steps []Step) Catalog {
	c := Catalog{}
	for _, step := range steps {
		for _, in := range []*Input{step.Input, step.Rival} {
			for i := 0; in != nil && i < len(in.Objects); i++ {
				c[in.Objects[i].ID.Name] = in.Objects[i]
			}
		}
	}
	return c
}

// Releases lists the names of all releases.
func (c Catalog) Releases() (names []string) {
	for _, o := range c {
		if o.Release != "" && !slices.Contains(names, o.Release) {
			names = append(names, o.Release)
		}
	}
	return names
}

var drawnName = regexp.MustCompile(`q\d+-o\d+(` + HookSuffix + `)?`)

// ReleaseOf gives the release that a name belongs to, or "" for a plain manifest. The name may be made from an object's or a release's,
// as that of a pod or of Helm's record is. known is false for a name that no input explains.
func (c Catalog) ReleaseOf(name string) (release string, known bool) {
	if drawn := drawnName.FindString(name); drawn != "" {
		name = drawn
	}
	if slices.Contains(c.Releases(), name) {
		return name, true
	}
	o, known := c[name]
	return o.Release, known
}

func (g *generator) addRelease(in *Input) {
	release, namespace := g.name(), g.namespace(in).Name
	for _, kind := range []string{pick(g, "Secret", "Secret", pick(g, namespacedKinds...)), pick(g, namespacedKinds...)} {
		in.Objects = append(in.Objects, g.newObject(in, kind, namespace, release))
	}
	for range g.random.IntN(3) {
		hook := g.newObject(in, pick(g, "Job", "Job", "Job", "Secret", PVC), namespace, release)
		hook.Hook = pick(g, preHook, preHook, postHook, "pre-delete", "post-delete")
		hook.HookPolicy, hook.CreateOnly = pick(g, "before-hook-creation", "before-hook-creation,hook-succeeded"), false
		if hook.ID.Kind == "Job" {
			hook.ID.Name += HookSuffix
		}
		in.Objects = append(in.Objects, hook)
	}
}

const (
	preHook  = "pre-install,pre-upgrade"
	postHook = "post-install,post-upgrade,post-rollback"
)

// release gives "" for an input that has none.
func (g *generator) release(in *Input) string {
	if releases := in.Releases(); len(releases) > 0 {
		return pick(g, releases...)
	}
	return ""
}

// upgradeReleases changes most releases, so that they have revisions to go back to, and -l has changes to leave out.
func (g *generator) upgradeReleases(in *Input) {
	for _, release := range in.Releases() {
		if o := g.object(in.Only(release), stampedKinds...); o != nil && !g.oneIn(3) {
			in.Find(o.ID).Stamp = g.number()
		}
	}
}

// narrow makes some steps bear on one release.
func (g *generator) narrow(step *Step, earlier []Step) {
	release := g.release(step.Input)
	// A release that has never changed has nothing to go back to.
	for _, other := range step.Input.Releases() {
		if step.Command == Rollback && !slices.Equal(earlier[0].Input.Only(other).Objects, earlier[len(earlier)-1].Input.Only(other).Objects) {
			release = other
		}
	}
	switch {
	case release == "":
	case step.Command == Rollback && !g.oneIn(3), (step.Command == Apply || step.Command == SavedPlan) && g.oneIn(3):
		step.Release = release
	case step.Command == Apply && g.oneIn(8):
		step.Command, step.Release = Delete, release
	case step.Command == Apply && g.oneIn(4):
		step.Rerender = release
	}
	if step.Release != "" {
		step.Selector = pick(g, "name="+release, "team=of-"+release, "name="+release+",team!=none")
	}
}

// interruptsHook reports whether to kill a step while a hook runs. It does so only if a release has such a hook.
func (g *generator) interruptsHook(step Step) bool {
	hasHook := slices.ContainsFunc(step.Input.Objects, func(o Object) bool {
		return o.ID.Kind == "Job" && o.Hook != "" && o.IsDeleteHook() == (step.Command == Delete) && (step.Release == "" || o.Release == step.Release)
	})
	return hasHook && (step.Command == Apply || step.Command == Delete) && g.oneIn(3)
}
