package planner

import "kdag.dev/kdag/internal/model/admission"

// webhookServiceRule holds no write. It says what ready means for a webhook
// configuration or an APIService: that its Service can answer.
func webhookServiceRule(b applyBuilder) {
	for _, n := range b.all(admission.CallerKinds...) {
		for _, service := range servicesOf(n) {
			b.infer(n, b.byID[service], Edge{Holds: Ready, Until: Ready, GiveUp: Never, Reason: "it calls this Service"})
		}
	}
}
