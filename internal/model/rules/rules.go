// Package rules has what the planner and the engine share: the names of rules, and the facts of a run.
package rules

import (
	"kdag.dev/kdag/object"
)

// These are values of an edge's Rule.
const (
	Namespace      = "namespace"
	CRD            = "crd"
	APIService     = "apiservice"
	DependsOn      = "depends-on"
	Needs          = "needs"
	PodReference   = "pod-reference"
	RBAC           = "rbac"
	WebhookBackend = "webhook-backend"
	Admission      = "admission"
	NodePort       = "node-port"
	Operator       = "operator"
)

// Facts are what a run tells the planner about a named set.
type Facts struct {
	// ReleaseHooks replaces the choice of hooks on an apply for some releases, each named as NAMESPACE/NAME.
	ReleaseHooks map[string]string
	// Unchanged has the releases whose commands do not run on an apply.
	Unchanged map[string]bool
	// LateNamespaces are to be created after the presync commands of their releases, which may create them too.
	LateNamespaces []string
	// Uninstalled gives the commands of the releases that a prune removes.
	Uninstalled []*object.Release
	// Destroys is set if the prune stands for a delete of those releases.
	Destroys bool
	// DeleteHooks are those of the releases that a prune removes. Each runs if an object of its release is pruned.
	DeleteHooks []*object.Object
	// DueHooks are delete hooks that an earlier run did not finish. They run even if nothing is left to remove.
	DueHooks []object.ID
	// DueCommands names the releases of Uninstalled whose postuninstall commands an earlier run did not finish.
	DueCommands []string
	// Keep gives more objects for a delete to leave, each with its reason. One that
	// is only in the cluster keeps what holds, defines, owns or converts it.
	Keep map[object.ID]string
	// ClaimUsers gives the StatefulSet of each PVC to remove, where that is not listed itself, and goes with its owner.
	ClaimUsers map[object.ID]object.ID
}
