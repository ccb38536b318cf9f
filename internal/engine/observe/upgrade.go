package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/crdschema"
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

// LiveDefinitions reads the cluster's copy of some CRDs. It lists the instances in each version from which a manifest drops a field.
func LiveDefinitions(ctx context.Context, api client.API, manifests []*object.Object) (map[object.ID]*live.Definition, error) {
	var mu sync.Mutex
	found := map[object.ID]*live.Definition{}
	return found, client.TryInParallel(manifests, func(wanted *object.Object) error {
		crd, err := api.Get(ctx, client.CRDs.At("", wanted.ID.Name), client.Whole)
		if err != nil {
			return fmt.Errorf("read %s: %w", wanted.ID.Short(), err)
		} else if crd == nil {
			return nil
		}
		definition := &live.Definition{CRD: crd.Content.Object}
		for _, resource := range client.Defined(definition.CRD) {
			if wanted.FromCRDs || len(crdschema.DroppedFields(definition.CRD, wanted.Object, resource.Version)) == 0 {
				continue
			}
			instances, err := (&observer{api: api}).list(client.WithoutListener(ctx), client.Query{Resource: resource, Depth: client.Whole}, everything)
			if !apierr.NoRoute(err) {
				definition.Instances, definition.Err = append(definition.Instances, instances...), cmp.Or(definition.Err, err)
			}
		}
		mu.Lock()
		defer mu.Unlock()
		found[wanted.ID] = definition
		return nil
	})
}
