package change

import (
	"fmt"
	"slices"

	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

// commandFacts tells the planner whose helmfile hooks run, and which Namespaces are created after them.
func (d *decider) commandFacts() (facts rules.Facts) {
	facts.Unchanged = map[string]bool{}
	for _, r := range d.Releases {
		facts.Unchanged[r.String()] = !r.Changed
	}
	hasPreSync := func(release *object.Release) bool {
		return release != nil && !facts.Unchanged[release.String()] &&
			slices.ContainsFunc(release.Commands, func(c object.Command) bool { return c.Event == object.PreSync })
	}
	facts.LateNamespaces = slices.DeleteFunc(d.missingNamespaces(d.Revision.Objects, d.Revision.Has), func(name string) bool {
		return name == d.Set.Namespace || slices.ContainsFunc(d.Revision.Objects, func(o *object.Object) bool {
			return o.ID.Namespace == name && (!hasPreSync(o.Release) || o.Release.Namespace != name)
		})
	})
	return facts
}

func hasUninstallCommands(release *object.Release) bool {
	return slices.ContainsFunc(release.Commands, func(c object.Command) bool { return c.Event == object.PreUninstall || c.Event == object.PostUninstall })
}

// warnOfUnknownCommands names the releases that are removed without the uninstall hooks which their helmfile had. The record does not store those.
func (d *decider) warnOfUnknownCommands(plan *planner.Plan, removed []record.Release) {
	for _, entry := range removed {
		if entry.HasUninstallCommands && !d.Revision.hasRelease(entry.Header()) && !slices.ContainsFunc(d.Uninstalled, entry.Header().Same) &&
			d.Hooks != planner.NoHooks {
			plan.Findings = append(plan.Findings, planner.Finding{Severity: planner.Warning, Code: "hooks-not-run", Message: fmt.Sprintf(
				"the uninstall hooks in the helmfile of release %s do not run, because the input does not have that release", entry)})
		}
	}
}

// orphans lists the members whose children stay when they are removed.
func (d *decider) orphans() map[object.ID]bool {
	orphaning := map[string]bool{}
	for _, entry := range d.Record.Releases {
		orphaning[entry.String()] = entry.Orphan && (d.Deleting || !d.Revision.hasRelease(entry.Header()))
	}
	for _, release := range d.Uninstalled {
		orphaning[release.String()] = release.Orphan
	}
	ids := map[object.ID]bool{}
	for _, m := range d.Record.Members {
		ids[m.ID] = orphaning[m.Release.String()] && !m.Hook
	}
	for _, o := range d.Revision.Objects {
		ids[o.ID] = d.Deleting && o.Release != nil && o.Release.Orphan
	}
	return ids
}
