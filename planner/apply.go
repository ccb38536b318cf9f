package planner

import (
	"cmp"
	"slices"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
)

// An applyRule adds the edges of one name to an apply.
type applyRule struct {
	name string
	add  func(applyBuilder)
}

// applyRules run in this order, then lateApplyRules. On a cycle the latest soft edge is dropped.
var applyRules = []applyRule{
	{rules.Namespace, namespaceRule},
	{rules.CRD, crdRule},
	{"token", tokenRule},
	{"hook", repeatedHookRule},
	{rules.APIService, apiServiceRule},
	{rules.DependsOn, dependsOnRule},
	{"change-rule", changeRule},
	{"config", configRule},
	{rules.Needs, needsRule},
	{"helmfile-hook", commandRule},
	{rules.PodReference, podReferenceRule},
	{"pod-admission", podAdmissionRule},
	{rules.RBAC, rbacRule},
	{"storage", storageRule},
	{"certificate", certificateRule},
	{"webhook-service", webhookServiceRule},
	{"service-workload", serviceWorkloadRule},
	{"conversion", conversionRule},
	{"flux", fluxRule},
}

// lateApplyRules are given what each webhook's backend needs, which is worked out from the edges of applyRules.
func lateApplyRules(needs backendNeeds) []applyRule {
	return []applyRule{
		{rules.WebhookBackend, func(b applyBuilder) { webhookBackendRule(b, needs) }},
		{rules.Admission, func(b applyBuilder) { admissionRule(b, needs) }},
		{"wave", func(b applyBuilder) { waveRule(b, needs) }}, // also reads the admission edges
		{"order", orderRule},
		{"job-service", jobServiceRule},
		{"selector", selectorRule},
		{rules.NodePort, nodePortRule},
		{"operator-crd", operatorCRDRule},
	}
}

// Apply plans the install or upgrade of objects. Bad input gives an error that
// holds [object.Faults], a [*CycleError], or both; the plan is returned
// even then, so that it can be drawn.
func Apply(objects []*object.Object, options Options) (*Plan, error) {
	in := read(objects)
	var (
		onFailure *Plan
		hookErr   error
	)
	if options.Hooks != NoHooks && slices.ContainsFunc(in.nodes, func(n *node) bool { return len(n.declares.Hook.In(annotations.OnFailure)) > 0 }) {
		onFailure, hookErr = in.hooks(options, annotations.OnFailure).finishApply()
	}
	b := in.applying(options)
	plan, err := b.finishApply() // this needs the most memory, and comes last so that the input's nodes are freed
	plan.OnFailure = onFailure
	return plan, cmp.Or(err, hookErr)
}

// applying makes the steps and the edges of an apply, and the findings about the input as a whole.
func (in input) applying(options Options) builder {
	b := in.buildApply(options, func(n *node) Action {
		switch {
		case n.declares.Hook != nil && options.restoresOnRollback(n):
			return n.asHook(UpgradeHooks.phases()...)
		case n.declares.Hook != nil:
			return n.asHook(options.hooksOf(n).phases()...)
		case n.declares.Exists:
			return ActionAwait
		}
		return ActionApply
	})
	b.warnOfIdleSelectors(in)
	b.findings = append(b.findings, fluxFindings(b.index, in.nodes)...)
	return b
}

// buildApply runs the apply rules on the objects to which pick gives an action.
func (in input) buildApply(options Options, pick func(*node) Action) builder {
	x := in.index(options, pick)
	b := builder{x, newSink(x, forward, in.findings, in.faults)}
	b.warnOfRepeatedKeys()
	b.runApplyRules(applyRules)
	b.runApplyRules(lateApplyRules(b.backendNeeds()))
	settleHandling(x)
	return b
}

func (b builder) runApplyRules(list []applyRule) {
	for _, r := range list {
		r.add(applyBuilder{ruleBuilder{b, r.name}})
	}
}
