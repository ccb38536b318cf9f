package planner

import (
	"slices"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/kinds"
)

// webhookBackendRule registers a webhook as soon as its backend is written, not
// ready: many backends must write their CA into it before they turn ready.
// The exception is a fail-closed webhook that could stop its own backend from starting.
func webhookBackendRule(b applyBuilder, needs backendNeeds) {
	for _, w := range b.webhookConfigs() {
		giveUp := OnFailure
		if w.strict {
			giveUp = Never
		}
		// The guards come first, so that they are the last to be dropped on a cycle.
		for _, n := range needs[w] {
			b.guardStartup(w, n)
		}
		for _, n := range w.backend {
			b.infer(w.node, n, Edge{Until: Applied, GiveUp: giveUp, Reason: "this is part of its backend"})
		}
		// The backend's own edges to these are given up on a failure, which would register a strict webhook with no backend.
		for _, n := range filter(b.transitiveUses(w.backend), func(n *node) bool { return w.strict && !slices.Contains(w.backend, n) }) {
			e := Edge{Until: Applied, GiveUp: Never, Reason: "its backend needs this"}
			if slices.ContainsFunc(w.backend, func(part *node) bool { return b.waitsForReady(part, n) }) {
				e.Until = Ready
			}
			b.infer(w.node, n, e)
		}
		for _, n := range filter(needs[w], func(n *node) bool { return n.Object != nil }) {
			if webhook := w.refuser(b.ownRequest(n)); webhook != "" {
				b.infer(w.node, n, Edge{Until: Applied, GiveUp: Never, Reason: "its backend needs this, which " + webhook + " would refuse"}).guardsLock = true
			}
		}
		if len(w.backend) > 0 && slices.ContainsFunc(w.webhooks, func(h admission.Webhook) bool { return h.FailClosed && !h.HasRules() }) {
			for _, n := range w.settings(b.index) {
				b.infer(w.node, n, Edge{Until: Applied, GiveUp: giveUp, Reason: "its backend will give it rules that may cover this"})
			}
		}
	}
}

func (s *sink) waitsForReady(from, to *node) bool {
	return slices.ContainsFunc(s.outgoing[from], func(l *link) bool { return l.to == to && l.Until == Ready })
}

func (b applyBuilder) guardStartup(w *webhookConfig, n *node) {
	if len(n.pods) == 0 {
		return
	}
	webhook := w.refuser(b.startupRequests(n)...)
	if webhook == "" {
		return
	}
	e := Edge{Until: Ready, GiveUp: Never, Reason: webhook + " fails closed, and would stop pods that its backend needs from starting"}
	// A Job may itself be waiting for the configuration, to write the CA into it.
	// The backend's readiness shows well enough that its pod was made.
	if n.runsToEnd() {
		for _, part := range filter(w.backend, func(part *node) bool { return len(part.pods) > 0 }) {
			b.infer(w.node, part, e)
		}
		return
	}
	b.infer(w.node, n, e).guardsLock = true
}

// settings are the ConfigMaps beside the backend, which it may read as it starts.
func (w *webhookConfig) settings(x *index) []*node {
	return filter(x.byKind[kinds.ConfigMap], func(n *node) bool { return n.ID.Namespace == w.backend[0].ID.Namespace })
}
