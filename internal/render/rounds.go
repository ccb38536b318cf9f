package render

import (
	"context"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"kdag.dev/kdag/object"
)

// maxRounds bounds the renders of one release. Each round can add APIs that another chart asks for.
const maxRounds = 6

// renderReleases renders every chart against the cluster as it will be: with the
// CRDs and the objects of the rest of the input. It repeats until no chart would see anything new.
func (l *renderer) renderReleases(ctx context.Context, plain []*object.Object) *projectedCluster {
	if len(l.renderings) == 0 {
		return nil
	}
	l.eachRendering(func(r *rendering) { l.loadStoredRender(ctx, r) })
	// Those with CRDs go first, which spares most of the others a second render.
	projected := l.project(ctx, plain, l.renderings)
	l.eachRendering(func(r *rendering) {
		if r.Templates != nil && r.current == nil && r.stored == nil && r.Templates.MayDefineKinds() {
			projected.refresh(ctx, r)
		}
	})
	for round := 1; ctx.Err() == nil && l.failed() == nil; round++ {
		projected = l.project(ctx, plain, l.renderings)
		var changed atomic.Pointer[rendering]
		l.eachRendering(func(r *rendering) {
			if projected.refresh(ctx, r) {
				changed.Store(r)
			}
		})
		r := changed.Load()
		if r == nil {
			break
		}
		if round == maxRounds {
			r.current.Faults = append(r.current.Faults, r.fault(fmt.Sprintf("its objects still change after %d renders: "+
				"it and another release each depend on what the other makes, through lookup or Capabilities", round)))
			break
		}
	}
	return projected
}

func (l *renderer) eachRendering(do func(*rendering)) {
	var all errgroup.Group
	all.SetLimit(16) // lookups wait on the network, so this is more than there are processors
	for _, r := range l.renderings {
		all.Go(func() error { do(r); return nil })
	}
	_ = all.Wait()
}
