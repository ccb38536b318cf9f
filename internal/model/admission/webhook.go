// Package admission predicts which requests a webhook or an admission policy
// would see. What cannot be decided from the manifests counts as a match.
package admission

import (
	"encoding/json"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/expression"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// A Webhook is one entry of a webhook configuration.
type Webhook struct {
	Matcher
	Name       string
	Service    object.ID // zero when the webhook has a URL
	Mutating   bool
	FailClosed bool
}

// Webhooks reads the webhooks of a configuration.
func Webhooks(configuration *object.Object) []Webhook {
	// The default changed from Ignore to Fail with v1.
	legacy := configuration.GroupVersionKind().Version == "v1beta1"
	var webhooks []Webhook
	for _, webhook := range field.Maps(configuration.Object, "webhooks") {
		policy := field.String(webhook, "failurePolicy")
		webhooks = append(webhooks, Webhook{
			Matcher:    newMatcher(webhook, webhook),
			Name:       field.String(webhook, "name"),
			Service:    serviceAt(webhook, "clientConfig", "service"),
			Mutating:   configuration.ID.GroupKind() == kinds.MutatingWebhooks,
			FailClosed: policy == "Fail" || policy == "" && !legacy,
		})
	}
	return webhooks
}

// Policy reads what an admission policy applies to.
func Policy(policy *object.Object) Matcher {
	return newMatcher(field.Map(policy.Object, "spec", "matchConstraints"), field.Map(policy.Object, "spec"))
}

// serviceAt reads a reference to a Service, and is zero if there is none.
func serviceAt(obj map[string]any, path ...string) object.ID {
	service := field.Map(obj, path...)
	if field.String(service, "name") == "" {
		return object.ID{}
	}
	return object.ID{Kind: kinds.Service.Kind, Namespace: field.String(service, "namespace"), Name: field.String(service, "name")}
}

func newMatcher(constraints, conditions map[string]any) Matcher {
	var read struct {
		admissionv1.MatchResources
		Rules []admissionv1.NamedRuleWithOperations `json:"rules"`
	}
	// What does not decode is refused by the server, and so intercepts nothing.
	if text, err := json.Marshal(constraints); err != nil || json.Unmarshal(text, &read) != nil {
		return Matcher{}
	}
	m := Matcher{constraints: read.MatchResources}
	m.constraints.ResourceRules = append(m.constraints.ResourceRules, read.Rules...)
	for _, condition := range field.Maps(conditions, "matchConditions") {
		// One that needs the server's own libraries, such as authorizer, cannot be decided.
		if test, err := expression.Compile(field.String(condition, "expression")); err == nil {
			m.conditions = append(m.conditions, test)
		}
	}
	return m
}

// CallerKinds are those whose objects make the API server call a Service for requests of many kinds.
var CallerKinds = []schema.GroupKind{kinds.MutatingWebhooks, kinds.ValidatingWebhooks, kinds.APIService}

// ServicesOf lists the Services that the API server calls for a webhook configuration, an APIService or a CRD.
func ServicesOf(o *object.Object) (services []object.ID) {
	switch kind := o.ID.GroupKind(); {
	case kind == kinds.APIService:
		services = append(services, serviceAt(o.Object, "spec", "service"))
	case kind == kinds.CRD:
		services = append(services, serviceAt(o.Object, "spec", "conversion", "webhook", "clientConfig", "service"))
	case kinds.IsWebhooks(kind):
		for _, webhook := range field.Maps(o.Object, "webhooks") {
			services = append(services, serviceAt(webhook, "clientConfig", "service"))
		}
	}
	return slices.DeleteFunc(slices.Compact(services), func(id object.ID) bool { return id.Name == "" })
}
