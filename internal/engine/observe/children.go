package observe

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/diagnose"
	"kdag.dev/kdag/internal/kube/watch"
	"kdag.dev/kdag/internal/model/children"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

// Children finds the workloads that custom resources own, by following owner references. It is safe for concurrent use.
type Children struct {
	API   client.API
	Cache *watch.Cache

	// owners has the metadata of each custom resource that owns a workload, or nil if it cannot be read.
	owners sync.Map // of func() *live.Object, by UID
	mu     sync.Mutex
	// indexes are by namespace, or under "" for the whole cluster.
	indexes map[string]*childIndex
}

type childIndex struct {
	mu    sync.Mutex
	built time.Time
	// byOwner has the outermost workloads under each custom resource.
	byOwner map[types.UID][]*live.Object
	pods    []*live.Object
	// unlisted names the resources that the user may not list.
	unlisted []string
}

// ChildrenInterval is how often a wait looks at the children again. A look costs no request.
const ChildrenInterval = 200 * time.Millisecond

// deepestOwner bounds a chain of custom resources. Knative's has three.
const deepestOwner = 5

// Of judges what a resource owns. unlisted names the resources that could not be listed.
func (c *Children) Of(ctx context.Context, owner *live.Object, change children.Change) (family children.Family, unlisted []string) {
	c.mu.Lock()
	if c.indexes == nil {
		c.indexes = map[string]*childIndex{}
	}
	x := cmp.Or(c.indexes[owner.Namespace], &childIndex{})
	c.indexes[owner.Namespace] = x
	c.mu.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	if time.Since(x.built) > ChildrenInterval/2 {
		c.build(ctx, x, owner.Namespace)
	}
	return children.Judge(owner, change, x.byOwner[owner.UID], func(w *live.Object) bool { return diagnose.Glance(w, x.pods) != "" }), x.unlisted
}

func (c *Children) build(ctx context.Context, x *childIndex, namespace string) {
	wanted := children.Kinds
	if namespace == "" { // all the pods of a cluster are too many
		wanted = wanted[:3]
	}
	lists, errs := make([][]*live.Object, len(wanted)), make([]error, len(wanted))
	client.InParallel(wanted, func(i int, kind schema.GroupKind) {
		resource := client.Resource{GroupVersionKind: kind.WithVersion("v1"), Plural: strings.ToLower(kind.Kind) + "s", Namespaced: true}
		lists[i], errs[i] = c.Cache.All(client.Query{Resource: resource, Namespace: namespace, Depth: client.Whole})
	})
	x.byOwner, x.unlisted = map[types.UID][]*live.Object{}, nil
	for i, kind := range wanted {
		if errs[i] != nil {
			x.unlisted = append(x.unlisted, strings.ToLower(kind.Kind)+"s")
		}
		if kind == kinds.Pod {
			x.pods = lists[i]
		}
		for _, workload := range lists[i] {
			for _, uid := range c.customAncestors(ctx, workload, deepestOwner) {
				x.byOwner[uid] = append(x.byOwner[uid], workload)
			}
		}
	}
	x.built = time.Now()
}

// customAncestors stops at an owner of a built-in kind: what that owns is its own concern.
func (c *Children) customAncestors(ctx context.Context, o *live.Object, depth int) (uids []types.UID) {
	for _, ref := range o.OwnerReferences {
		kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
		if kinds.BuiltIn(kind.GroupKind()) || depth == 0 {
			continue
		}
		read, _ := c.owners.LoadOrStore(ref.UID, sync.OnceValue(func() *live.Object {
			resource, err := c.API.ResolveNear(kind)
			if err != nil {
				return nil
			}
			owner, _ := c.API.Get(client.WithoutListener(ctx), resource.At(o.Namespace, ref.Name), client.Metadata) // the chain then ends here
			return owner
		}))
		uids = append(uids, ref.UID)
		if owner := read.(func() *live.Object)(); owner != nil {
			uids = append(uids, c.customAncestors(ctx, owner, depth-1)...)
		}
	}
	return uids
}
