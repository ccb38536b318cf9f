package webhooks

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/admission"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/object"
)

// Dangling describes the webhooks and APIServices that call one of
// the removed Services. They were made at run time, or kept, and now only get in the way.
func Dangling(ctx context.Context, api client.API, removed map[object.ID]bool) []string {
	var mu sync.Mutex
	var found []string
	client.InParallel([]schema.GroupKind{kinds.MutatingWebhooks, kinds.ValidatingWebhooks, kinds.APIService}, func(_ int, kind schema.GroupKind) {
		resource, err := api.Resolve(kind.WithVersion(""))
		if err != nil {
			return
		}
		callers, _ := api.List(ctx, client.Query{Resource: resource, Depth: client.Whole}) // a courtesy, which few rights may rule out
		mu.Lock()
		defer mu.Unlock()
		for _, caller := range callers {
			services := []object.ID{admission.ServiceAt(caller.Content.Object, "spec", "service")}
			for _, webhook := range field.Maps(caller.Content.Object, "webhooks") {
				services = append(services, admission.ServiceAt(webhook, "clientConfig", "service"))
			}
			if i := slices.IndexFunc(services, func(id object.ID) bool { return removed[id] }); i >= 0 {
				found = append(found, caller.ID().Short()+" still calls "+services[i].Short()+
					", which is gone; it may refuse writes or hold up namespaces until it is deleted")
			}
		}
	})
	slices.Sort(found)
	return found
}
