package report_test

import (
	"io"
	"testing"

	"kdag.dev/kdag/internal/app/report"
	"kdag.dev/kdag/object"
	"kdag.dev/kdag/planner"
)

func TestWhy(t *testing.T) {
	webhook, release := planned(t, planner.Apply, "webhook-chain"), planned(t, planner.Apply, "release")
	for name, c := range map[string]struct {
		plan    *planner.Plan
		objects []string
	}{
		"why-one":       {webhook, []string{"validatingwebhookconfiguration/widgets"}},
		"why-chain":     {webhook, []string{"shop/deployment/guard", "shop/widget/first"}},
		"why-readiness": {webhook, []string{"shop/service/guard", "shop/deployment/guard"}},
		"why-none":      {webhook, []string{"shop/configmap/unrelated", "shop/widget/first"}},
		"why-wave":      {release, []string{"shop/configmap/settings"}},
		"why-delete":    {planned(t, planner.Delete, "webhook-chain"), []string{"shop/service/guard"}},
	} {
		t.Run(name, func(t *testing.T) {
			var ids []object.ID
			for _, short := range c.objects {
				ids = append(ids, stepOf(t, c.plan, short).ID)
			}
			golden(t, name, printed(t, func(w io.Writer) error { return report.Why(w, c.plan, ids...) }))
		})
	}
}

func TestWhyFollowsMoments(t *testing.T) {
	pod, service, backend := inShop("Pod", "a"), inShop("Service", "b"), inShop("Pod", "c")
	plan := &planner.Plan{
		Steps: []planner.Step{{ID: pod}, {ID: service}, {ID: backend}},
		Edges: []planner.Edge{
			{From: pod, To: service, Holds: planner.Start, Until: planner.Applied},
			{From: service, To: backend, Holds: planner.Ready, Until: planner.Serving},
		},
	}
	got := printed(t, func(w io.Writer) error { return report.Why(w, plan, pod, backend) })
	if want := "Neither of shop/pod/a and shop/pod/c waits for the other.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhyRefusesWhatItCannotExplain(t *testing.T) {
	plan := &planner.Plan{Steps: numbered(3, "Pod", planner.ActionApply)}
	for _, ids := range [][]object.ID{nil, {inShop("Pod", "absent")}, {plan.Steps[0].ID, plan.Steps[1].ID, plan.Steps[2].ID}} {
		if report.Why(io.Discard, plan, ids...) == nil {
			t.Errorf("no error for %v", ids)
		}
	}
}
