package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
)

// A place is a wave within a phase. The phase outranks the wave.
type place struct{ phase, wave int }

const (
	chartCRDs = iota - 2
	beforeMain
	inMain
	afterMain
)

// waveRule follows hook phases, Argo CD's waves and Helm's and werf's weights, on one scale for each scope.
func waveRule(b applyBuilder, needs backendNeeds) {
	free := b.awaitingPostHooks(needs)
	b.followWaves(filter(b.objects, func(n *node) bool { return !free[n] }))
}

// waveDeleteRule reverses the waves. It leaves out install hooks, whose weight
// says nothing of when to delete them: an operator's ServiceAccount may be one.
func waveDeleteRule(b deleteBuilder) {
	b.followWaves(filter(b.objects, func(n *node) bool { return n.declares.Hook == nil }))
}

// followWaves orders each release by itself, and the rest of the input together.
// The output of helm template stays in that rest but for its Helm hooks, and those too if it has only one release.
func (b ruleBuilder) followWaves(ranked []*node) {
	releases := byRelease(ranked)
	several := len(byRelease(b.objects)) > 1
	isChart := func(n *node) bool { return n.release() != nil && !n.release().Prerendered() }
	apart := func(n *node) bool { return isChart(n) || several && n.release() != nil && n.isHelmHook() }
	b.followScope("", filter(ranked, func(n *node) bool { return !apart(n) }))
	for _, name := range slices.Sorted(maps.Keys(releases)) {
		if members := releases[name]; isChart(members[0]) || several && slices.ContainsFunc(members, (*node).isHelmHook) {
			known := len(b.links)
			b.followScope(name, members)
			for _, l := range b.links[known:] {
				l.inChart = true
			}
		}
	}
}

func (b ruleBuilder) followScope(release string, ranked []*node) {
	b.chainWaves(release, ranked, "wave", func(n *node) annotations.Wave { return n.declares.Waves[0] })
	// Where an object has two numbers that differ, the second makes an order too,
	// so that a contradiction between the two tools shows as a cycle.
	last := func(n *node) annotations.Wave { return n.declares.Waves[len(n.declares.Waves)-1] }
	weighted := filter(ranked, func(n *node) bool {
		return len(n.declares.Waves) > 0 && last(n).Annotation != "argocd.argoproj.io/sync-wave"
	})
	if slices.ContainsFunc(weighted, func(n *node) bool { return last(n).Number != n.declares.Waves[0].Number }) {
		b.chainWaves(release, weighted, "weight", last)
	}
}

// awaitingPostHooks finds what a webhook intercepts that cannot answer until a
// post hook has run, as when a Job patches in its CA. The hook must not wait for those.
func (b applyBuilder) awaitingPostHooks(needs backendNeeds) map[*node]bool {
	free := map[*node]bool{}
	for _, w := range b.webhookConfigs() {
		if slices.ContainsFunc(needs[w], func(n *node) bool { return n.phase() == afterMain }) {
			for _, l := range b.links {
				if l.to == w.node && l.Rule == rules.Admission && l.from.phase() == inMain && len(l.from.declares.Waves) == 0 {
					free[l.from] = true
				}
			}
		}
	}
	return free
}

func (b ruleBuilder) chainWaves(release string, nodes []*node, unit string, waveOf func(*node) annotations.Wave) {
	members := map[place][]*node{}
	unweighted := map[int][]*node{} // by phase
	for _, n := range nodes {
		p := place{phase: n.phase()}
		if n.Object.FromCRDs && n.kind() == kinds.CRD && p.phase == inMain {
			p.phase = chartCRDs
		} else if len(n.declares.Waves) > 0 {
			p.wave = waveOf(n).Number
		}
		if n.declares.Weightless {
			members[p], unweighted[p.phase] = slices.Clip(members[p]), append(unweighted[p.phase], n) // the place must exist
		} else {
			members[p] = append(members[p], n)
		}
	}
	places := slices.SortedFunc(maps.Keys(members), func(a, b place) int { return cmp.Or(a.phase-b.phase, cmp.Compare(a.wave, b.wave)) })
	// An object with no weight may start with its phase, and must end with it.
	for i, p := range places {
		if i == len(places)-1 || places[i+1].phase != p.phase {
			members[p] = append(members[p], unweighted[p.phase]...)
		}
	}
	var tiers []tier
	for _, p := range filter(places, func(p place) bool { return len(members[p]) > 0 }) {
		name := p.name(release, unit, members[p][0])
		b.followHookOrder(members[p])
		byDefault := "in " + name + " by default"
		// Helm runs its post hooks once all is written, and some charts' pods wait for them.
		softReadiness := p.phase == afterMain && len(tiers) > 0 && tiers[len(tiers)-1].members[0].phase() == inMain &&
			!slices.ContainsFunc(members[p], func(n *node) bool { return !n.declares.Hook.Loose })
		tiers = append(tiers, tier{name, members[p], unweighted[p.phase], softReadiness, func(n *node) (string, object.Source) {
			switch {
			case p.phase == chartCRDs:
				return "Helm applies a chart's crds folder first", n.Object.Source
			case len(n.declares.Waves) > 0:
				return "in " + name + " by " + waveOf(n).Annotation, annotations.SourceOf(n.Object, waveOf(n).Annotation)
			case p.phase != inMain:
				return "in " + name + " by " + n.declares.Hook.Annotation, annotations.SourceOf(n.Object, n.declares.Hook.Annotation)
			}
			return byDefault, n.Object.Source
		}})
	}
	b.chainTiers(tiers)
}

// name gives a release's places in the words of Helm.
func (p place) name(release, unit string, first *node) string {
	name := fmt.Sprintf("%s %d", unit, p.wave)
	switch hook := first.Handling.Hook; {
	case p.phase == chartCRDs:
		name = "CRDs"
	case release == "" && p.phase != inMain:
		return hook.Phase + " " + name
	case release == "":
		return name
	case p.phase == inMain && p.wave == 0 && unit == "wave":
		name = "main objects"
	case p.phase == inMain:
	case p.wave == 0 && unit == "wave":
		name = hook.Phase + " hooks"
	case unit == "wave":
		name = fmt.Sprintf("%s hooks (weight %d)", hook.Phase, p.wave)
	default:
		name = hook.Phase + " " + name
	}
	return name + " of " + release
}

func (n *node) phase() int {
	switch n.runsIn {
	case annotations.PreInstall, annotations.PreUpgrade, annotations.PreRollback, annotations.PreDelete:
		return beforeMain
	case annotations.PostInstall, annotations.PostUpgrade, annotations.PostRollback, annotations.PostDelete:
		return afterMain
	}
	return inMain
}
