package observe

import (
	"context"
	"maps"
	"slices"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// fewSecrets is how many Secrets of a namespace are read one by one, and not listed.
const fewSecrets = 8

// Secrets reads those of some objects that are Secrets, so that their values can
// be hidden. It leaves out any that cannot be read, which then fails its own step.
func Secrets(ctx context.Context, api client.API, ids []object.ID) []*object.Object {
	names := map[string]map[string]bool{}
	for _, id := range ids {
		if id.GroupKind() == kinds.Secret {
			if names[id.Namespace] == nil {
				names[id.Namespace] = map[string]bool{}
			}
			names[id.Namespace][id.Name] = true
		}
	}
	s := &observer{api: api, cluster: live.NewObservation()}
	client.InParallel(slices.Collect(maps.Keys(names)), func(_ int, namespace string) {
		if wanted := names[namespace]; len(wanted) > fewSecrets {
			q := client.Query{Resource: client.Secrets, Namespace: namespace, Depth: client.Whole}
			found, err := s.list(ctx, q, func(o *live.Object) bool { return wanted[o.Name] })
			s.add(found)
			if err == nil {
				return
			}
		}
		client.InParallel(slices.Collect(maps.Keys(names[namespace])), func(_ int, name string) {
			s.read(ctx, object.ID{Kind: kinds.Secret.Kind, Namespace: namespace, Name: name}, client.Whole)
		})
	})
	var secrets []*object.Object
	for _, secret := range s.cluster.Objects {
		secrets = append(secrets, secret.Manifest())
	}
	return secrets
}
