package observe

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// ListIn lists some kinds, whole, in some namespaces. A namespace in which that fails is left out.
// The error is the first that is not a lack of rights.
func ListIn(ctx context.Context, api client.API, namespaces []string, listed ...schema.GroupKind) (_ map[string][]*live.Object, err error) {
	found := make([][]*live.Object, len(namespaces))
	failed := make([]error, len(namespaces))
	client.InParallel(namespaces, func(i int, namespace string) {
		for _, kind := range listed {
			resource, err := api.ResolveNear(kind.WithVersion(""))
			if errors.Is(err, client.ErrUnknownKind) {
				continue
			}
			var objects []*live.Object
			if err == nil {
				objects, _, err = api.ListWanted(ctx, client.Query{Resource: resource, Namespace: namespace, Depth: client.Whole}, everything)
			}
			found[i], failed[i] = append(found[i], objects...), cmp.Or(failed[i], err)
		}
	})
	byNamespace := map[string][]*live.Object{}
	for i, namespace := range namespaces {
		if failed[i] == nil {
			byNamespace[namespace] = found[i]
		} else if !apierr.MissingRights(failed[i]) {
			err = cmp.Or(err, failed[i])
		}
	}
	return byNamespace, err
}

// StoredVersions reads the versions in which some CRDs have stored objects. One that cannot be read is left to the server to judge.
func StoredVersions(ctx context.Context, api client.API, crds []object.ID) map[object.ID][]string {
	found := make([][]string, len(crds))
	client.InParallel(crds, func(i int, id object.ID) {
		if crd, _ := api.Get(ctx, client.CRDs.At("", id.Name), client.Whole); crd != nil {
			found[i] = field.Strings(crd.Content.Object, "status", "storedVersions")
		}
	})
	byCRD := map[object.ID][]string{}
	for i, id := range crds {
		byCRD[id] = found[i]
	}
	return byCRD
}
