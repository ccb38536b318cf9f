package planner

import (
	"slices"
	"time"

	"kdag.dev/kdag/internal/model/config"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/readiness"
)

// settleHandling merges each object's annotations with the config. The annotations win.
func settleHandling(x *index) {
	scaled := x.autoscaled()
	for _, n := range x.objects {
		h, d := &n.Handling, n.declares
		h.Ready, h.NoWait, h.CreateOnly, h.Replace, h.Yield = d.Ready, d.NoWait, d.CreateOnly, d.Replace, d.IgnoreFields
		if i := slices.IndexFunc(x.config.Readiness, func(r config.Readiness) bool { return r.Objects.Matches(n.Object) }); i >= 0 && h.Ready == nil && !h.NoWait {
			h.Ready = x.config.Readiness[i].Rule
			h.NoWait = h.Ready == nil
		}
		if release := n.release(); release != nil && release.NoWait && h.Hook == nil && h.Ready == nil && n.kind() != kinds.CRD {
			h.NoWait = true
		}
		matches := func(s config.Selector) bool { return s.Matches(n.Object) }
		h.CreateOnly = h.CreateOnly || slices.ContainsFunc(x.config.CreateOnly, matches)
		h.Replace = h.Replace || d.KeepOnReplace == "" && slices.ContainsFunc(x.config.Replace, matches)
		h.Replace = h.Replace || h.Hook != nil && h.Hook.Lasts && h.Hook.DeleteBefore
		for _, ignored := range x.config.IgnoreFields {
			if matches(ignored.Objects) {
				h.Yield = slices.Concat(h.Yield, ignored.Paths)
			}
		}
		if h.Hook != nil && n.kind() == kinds.Pod && h.Ready == nil {
			h.Ready = hookPodEnded()
		}
		if i := slices.IndexFunc(x.config.Timeouts, func(t config.Timeout) bool { return t.Objects.Matches(n.Object) }); i >= 0 {
			h.Timeout = x.config.Timeouts[i].Timeout.Duration
		}
		if autoscaler := scaled[object.ID{Kind: n.ID.Kind, Namespace: n.ID.Namespace, Name: n.ID.Name}]; autoscaler != nil {
			h.Yield = append(slices.Clone(h.Yield), []string{"spec", "replicas"})
			if autoscaler.kind() == kinds.Autoscaler && kinds.BuiltIn(n.kind()) && h.Ready == nil {
				h.Autoscaler, h.MinReplicas = autoscaler.ID, field.Int(autoscaler.Object.Object, 1, "spec", "minReplicas")
			}
		}
		if !kinds.BuiltIn(n.kind()) {
			for _, operator := range x.reconcilers(n) {
				h.Operators = append(h.Operators, operator.ID)
			}
		}
	}
}

// releaseTimeout is the longest that a helmfile gives any release, if that is more than a run has by default.
func (x *index) releaseTimeout() (longest time.Duration) {
	for _, n := range x.objects {
		if release := n.release(); release != nil && release.Timeout > config.DefaultTimeout {
			longest = max(longest, release.Timeout)
		}
	}
	return longest
}

// hookPodEnded is the readiness of a pod that is a hook: running is not enough.
func hookPodEnded() *readiness.Rule {
	rule, err := readiness.Compile(readiness.Expressions{Current: "status.phase == 'Succeeded'", Failed: "status.phase == 'Failed'"})
	if err != nil {
		panic(err) // the expressions are constants
	}
	return rule
}

// autoscaled gives the input's autoscaler of each target, whose ID has no group.
func (x *index) autoscaled() map[object.ID]*node {
	targets := map[object.ID]*node{}
	for _, n := range x.all(kinds.Autoscaler, kinds.ScaledObject) {
		kind, name := kinds.ScaledBy(n.Object.Object)
		targets[object.ID{Kind: kind, Namespace: n.ID.Namespace, Name: name}] = n
	}
	return targets
}
