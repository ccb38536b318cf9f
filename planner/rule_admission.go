package planner

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/kinds"
)

// admissionRule holds what a webhook would intercept until the webhook serves.
// It is safe because it never holds what that webhook's own backend needs, and
// where two webhooks would hold each other's, the later edge is dropped.
func admissionRule(b applyBuilder, needs backendNeeds) {
	configs := filter(b.webhookConfigs(), func(w *webhookConfig) bool { return len(w.webhooks) > 0 })
	if len(configs) == 0 {
		return
	}
	exempt := map[*webhookConfig]map[*node]bool{}
	for _, w := range configs {
		exempt[w] = map[*node]bool{}
		for _, n := range needs[w] {
			exempt[w][n] = true
		}
	}
	first := len(b.links)
	for _, n := range b.objects {
		if n.Action == ActionAwait {
			continue
		}
		own, pods := b.ownRequest(n), b.podRequests(n)
		for _, w := range configs {
			for _, webhook := range w.webhooks {
				if e, held := holds(webhook, n, own, pods); held && !exempt[w][n] {
					b.infer(n, w.node, e)
				}
			}
		}
	}
	// A missed injection cannot be repaired later, so those edges win a tie.
	slices.SortStableFunc(b.links[first:], func(a, b *link) int { return int(b.GiveUp - a.GiveUp) })
}

func holds(webhook admission.Webhook, n *node, own admission.Request, pods []admission.Request) (Edge, bool) {
	if !webhook.FailClosed && !webhook.Mutating {
		return Edge{}, false
	}
	for i, pod := range pods {
		if !webhook.Matches(pod) || !webhook.FailClosed && n.pods[i].Foundational() {
			continue
		}
		if webhook.Mutating {
			return Edge{Until: Ready, GiveUp: OnStall, Reason: webhook.Name + " mutates its pods"}, true
		}
		return Edge{Until: Ready, Reason: webhook.Name + " checks its pods"}, true
	}
	switch {
	case webhook.FailClosed && webhook.Matches(own), n.kind() != kinds.Pod && webhook.Names(own) && webhook.Matches(own):
		return Edge{Until: Ready, Reason: webhook.Name + " intercepts it"}, true
	case webhook.FailClosed && !webhook.HasRules() && isCustom(n) && domain(webhook.Name) == domain(n.ID.Group):
		return Edge{Until: Ready, Reason: webhook.Name + " gets its rules at run time, and they may cover it"}, true
	}
	return Edge{}, false
}

// domain gives the last two labels of a name, such as knative.dev.
func domain(name string) string {
	labels := strings.Split(name, ".")
	return strings.Join(labels[max(0, len(labels)-2):], ".")
}
