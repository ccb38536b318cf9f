package objectops

import (
	"context"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/object"
)

// Permits hold the guard's answer for a delete or a prune, which only shrinks as more is seen. They are safe for concurrent use.
type Permits struct {
	mu      sync.Mutex
	removal *change.Removal
}

// NewPermits starts from what was confirmed.
func NewPermits(removal *change.Removal) *Permits { return &Permits{removal: removal} }

// Current returns the answer as it stands.
func (p *Permits) Current() *change.Removal {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.removal
}

// Narrow asks the guard again, with a later look at some of the cluster.
func (p *Permits) Narrow(later *live.Observation) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	narrowed, err := p.removal.Narrowed(later)
	if err == nil {
		p.removal = narrowed
	}
	return err
}

// Delete removes an object if it still has a permit, and reports whether it had.
func (p *Permits) Delete(ctx context.Context, api client.API, id object.ID, propagation metav1.DeletionPropagation) (lingering *live.Object, permitted bool,
	err error) {
	for {
		permit, permitted := p.Current().Permits[id]
		if !permitted {
			return nil, false, nil
		}
		lingering, err := Delete(ctx, api, permit, propagation)
		changed, isChanged := errors.AsType[*changedError](err)
		if !isChanged {
			return lingering, true, err
		}
		later := live.NewObservation()
		later.Set(id, changed.current, nil)
		if err := p.Narrow(later); err != nil {
			return nil, true, err
		}
	}
}
