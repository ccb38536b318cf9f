package webhooks

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// A Caller is a webhook configuration or an APIService that calls a Service which has been removed.
type Caller struct {
	*live.Object
	Service object.ID
	// FailsClosed is set if requests fail for want of that Service.
	FailsClosed bool
}

// Dangling finds the callers of some removed Services. It passes over a kind that the user may not list.
func Dangling(ctx context.Context, api client.API, removed map[object.ID]bool) []Caller {
	found := make([][]Caller, len(admission.CallerKinds))
	client.InParallel(admission.CallerKinds, func(i int, kind schema.GroupKind) {
		resource, err := api.Resolve(kind.WithVersion(""))
		if err != nil {
			return
		}
		listed, _ := api.List(ctx, client.Query{Resource: resource, Depth: client.Whole})
		for _, current := range listed {
			services := admission.ServicesOf(current.Manifest())
			if at := slices.IndexFunc(services, func(id object.ID) bool { return removed[id] }); at >= 0 && !current.Terminating() {
				closed := slices.ContainsFunc(admission.Webhooks(current.Manifest()), func(w admission.Webhook) bool { return w.FailClosed && removed[w.Service] })
				found[i] = append(found[i], Caller{current, services[at], closed || kind == kinds.APIService})
			}
		}
	})
	return slices.Concat(found...)
}
