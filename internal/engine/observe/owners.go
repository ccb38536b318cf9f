package observe

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// An ownerRead is an owner reference, and the object that has it.
type ownerRead struct {
	child object.ID
	metav1.OwnerReference
}

// readOwners reads the owners of all that is in the observation, and theirs. An
// owner that is then missing from it is known to be gone.
func (s *observer) readOwners(ctx context.Context) {
	for asked := map[types.UID]bool{}; ; {
		for _, current := range s.cluster.Objects {
			asked[current.UID] = true
		}
		var reads []ownerRead
		for id, current := range s.cluster.Objects {
			for _, owner := range current.OwnerReferences {
				if !asked[owner.UID] && !s.known.Has(owner.UID) && !current.Terminating() {
					asked[owner.UID], reads = true, append(reads, ownerRead{id, owner})
				}
			}
		}
		if len(reads) == 0 {
			return
		}
		client.InParallel(reads, func(_ int, read ownerRead) { s.readOwner(ctx, read) })
	}
}

func (s *observer) readOwner(ctx context.Context, read ownerRead) {
	kind := schema.FromAPIVersionAndKind(read.APIVersion, read.Kind)
	resource, err := s.api.ResolveNear(kind)
	var owner *live.Object
	if err == nil {
		namespace := read.child.Namespace
		if !resource.Namespaced {
			namespace = ""
		}
		owner, err = s.api.Get(ctx, resource.At(namespace, read.Name), client.Metadata)
	}
	// An owner that cannot be read counts as there, and as someone else's.
	if err != nil {
		owner = &live.Object{}
		owner.SetGroupVersionKind(kind)
		owner.Namespace, owner.Name, owner.UID = read.child.Namespace, read.Name, read.UID
	}
	s.locked(func() {
		if owner != nil && owner.UID == read.UID && s.cluster.Objects[owner.ID()] == nil {
			s.cluster.Set(owner.ID(), owner, nil)
		}
	})
}
