package planner

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/pods"
)

// A webhookConfig is a webhook configuration or an APIService, with what it runs on.
type webhookConfig struct {
	*node
	webhooks []admission.Webhook
	// backend is its Services and their workloads.
	backend []*node
	// strict is set when requests fail if it is registered and does not answer.
	strict bool
}

// webhookConfigs lists the input's webhook configurations and APIServices.
func (x *index) webhookConfigs() []*webhookConfig {
	if x.configs != nil {
		return x.configs
	}
	for _, n := range x.all(admission.CallerKinds...) {
		w := &webhookConfig{node: n, webhooks: admission.Webhooks(n.Object), backend: x.backendsOf(n)}
		w.strict = n.kind() == kinds.APIService || slices.ContainsFunc(w.webhooks, func(h admission.Webhook) bool { return h.FailClosed })
		x.configs = append(x.configs, w)
	}
	return x.configs
}

// backendNeeds holds each configuration's backend, and all that must happen before that can serve.
type backendNeeds map[*webhookConfig][]*node

// backendNeeds follows the edges that are in the sink now. Later edges do not change the result.
func (b builder) backendNeeds() backendNeeds {
	needs := backendNeeds{}
	for _, w := range b.webhookConfigs() {
		if len(w.backend) > 0 {
			// These are guesses. One that itself waits for the backend, as an ingress controller on the host's network may, is a wrong guess.
			guesses := filter(b.implicitDependencies(w), func(n *node) bool {
				return n.kind() != kinds.DaemonSet ||
					!slices.ContainsFunc(closure([]*node{n}, b.prerequisites), func(p *node) bool { return slices.Contains(w.backend, p) })
			})
			needs[w] = closure(slices.Concat(w.backend, guesses), b.prerequisites)
		}
	}
	return needs
}

// prerequisites are a node's edges, and the workloads that it needs with no edge to show it.
func (b builder) prerequisites(n *node) []*node {
	var next []*node
	for _, l := range b.outgoing[n] {
		next = append(next, l.to)
		if l.Until == Ready && isCustom(l.to) {
			next = append(next, b.reconcilers(l.to)...)
		}
	}
	if n.Object != nil && b.awaitsSecret(n) {
		next = append(next, filter(b.workloads[n.ID.Namespace], func(maker *node) bool { return maker.kind() == kinds.Job })...)
	}
	return next
}

// awaitsSecret reports whether an object's pods need a Secret that no step makes or waits for.
func (b builder) awaitsSecret(n *node) bool {
	return slices.ContainsFunc(n.references(), func(r pods.Reference) bool {
		return r.ID.GroupKind() == kinds.Secret && !r.Optional && b.steps[r.ID] == nil && b.issued[r.ID] == nil
	})
}

// implicitDependencies are workloads that a webhook may need, though nothing refers to them.
func (x *index) implicitDependencies(w *webhookConfig) []*node {
	var found []*node
	if w.strict {
		found = filter(x.byKind[kinds.DaemonSet], func(n *node) bool { return slices.ContainsFunc(n.pods, pods.Template.Foundational) })
	}
	// Whoever writes the caBundle: a Job beside the backend, or cert-manager's injector.
	injectors := map[string]bool{}
	for key := range w.Object.GetAnnotations() {
		if strings.HasPrefix(key, "cert-manager.io/inject-") {
			for _, n := range x.holders(right{group: kinds.Certificate.Group, resource: "certificates/status", verbs: "update patch", named: true}) {
				injectors[n.ID.Namespace] = true
			}
		}
	}
	return append(found, filter(x.holders(right{group: w.ID.Group, resource: x.resourceOf(w.kind()), verbs: "update patch", named: true}), func(n *node) bool {
		return injectors[n.ID.Namespace] || n.kind() == kinds.Job && n.ID.Namespace == w.backend[0].ID.Namespace
	})...)
}

// refuser names a fail-closed webhook that would see one of the requests, or is empty.
func (w *webhookConfig) refuser(requests ...admission.Request) string {
	for _, webhook := range w.webhooks {
		if webhook.FailClosed && slices.ContainsFunc(requests, webhook.Matches) {
			return webhook.Name
		}
	}
	return ""
}
