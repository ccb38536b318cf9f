package planner

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kdag.dev/kdag/internal/model/rules"
	"kdag.dev/kdag/object"
)

// Options tune a plan. The zero value plans a first install, offline.
type Options struct {
	// Hooks picks the hooks that run. Empty means InstallHooks.
	Hooks Hooks
	// Order adds an order of last resort. Empty means none.
	Order Order
	// Only limits an apply to what these selectors match, and what that depends on.
	Only []string
	// DeleteData lets claims and volumes go, and whatever holds or owns them.
	DeleteData bool
	// DeleteForeign lets a Namespace or a CRD go that holds someone else's objects.
	DeleteForeign bool
	// Cluster is what is known of the cluster.
	Cluster Snapshot

	facts rules.Facts
}

// WithFacts adds what only a run knows, from a set's record. It is for package executor: no other program can make the argument.
func (o Options) WithFacts(facts rules.Facts) Options {
	o.facts = facts
	return o
}

// Hooks says which Helm hooks run on apply. Argo CD's run with either kind.
type Hooks string

// The choices of hooks. NoHooks holds for delete too.
const (
	InstallHooks Hooks = "install"
	UpgradeHooks Hooks = "upgrade"
	NoHooks      Hooks = "none"
	// RollbackHooks are Helm's pre-rollback and post-rollback hooks, and none of Argo CD's.
	RollbackHooks Hooks = "rollback"
)

// An Order is a fixed order on top of the rules.
type Order string

const (
	// DocumentOrder takes one object at a time, as given.
	DocumentOrder Order = "document"
	// ApplicationOrder takes the applications of a KfDef one at a time.
	ApplicationOrder Order = "applications"
)

// A Snapshot is what a plan needs to know of a cluster. The zero value means offline.
type Snapshot struct {
	// Resources gives the plural name of each kind that the cluster serves.
	Resources map[schema.GroupKind]string
	// Live holds the objects of the input that exist, and their namespaces. For
	// a delete it also holds what could go with them: claims, workloads, records
	// of other sets, instances of CRDs, and the owners of all these.
	Live map[object.ID]*metav1.PartialObjectMetadata
	// Unchecked says, for an object to delete, why what it holds could not be listed. It stays.
	Unchecked map[object.ID]string
	// Down holds the Services behind webhooks that have no ready endpoint.
	Down map[object.ID]bool
	// Services holds those of Live that are Services, whole.
	Services map[object.ID]*object.Object
}

func (s Snapshot) online() bool { return s.Live != nil }

func (s Snapshot) lacks(id object.ID) bool { return s.online() && s.Live[id] == nil }
