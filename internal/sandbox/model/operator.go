package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const operatorFinalizer = prefix + "operator"

// operators acts for each Deployment that a CRD's hint names: it holds a
// finalizer on the instances and marks them Ready.
type operators struct {
	*cluster
	crds  *definitions
	queue workqueue.TypedDelayingInterface[instanceKey]
	// readySince has the time at which each pod was first seen ready, and answered the generation of each instance that was last acted on.
	readySince, answered sync.Map
	// firstSeen has the time at which each generation of each instance was first seen.
	firstSeen sync.Map
}

func addOperators(c *cluster, crds *definitions) {
	o := &operators{cluster: c, crds: crds}
	o.queue = addLoop(c, o.sync)
	crds.onInstanceChange(o.queue.Add)
	crds.onChange(o.wake)
	c.pods.onChange(func(pod *corev1.Pod) {
		if podReady(pod) {
			o.readySince.LoadOrStore(pod.UID, time.Now())
		}
	})
	c.deployments.onChange(func(deployment *appsv1.Deployment) {
		for _, crd := range crds.names() {
			if d, _ := crds.get(crd); d.operator == nameOf(deployment).String() {
				o.wake(crd)
			}
		}
	})
}

func (o *operators) wake(crd string) {
	for _, item := range o.crds.instances(crd, "") {
		o.queue.Add(instanceKey{crd, nameOf(item)})
	}
}

func (o *operators) sync(ctx context.Context, key instanceKey) error {
	item, ok := o.crds.instance(key)
	if !ok || item.definition.operator == "" {
		return nil
	}
	name, err := cache.ParseObjectName(item.definition.operator)
	if err != nil || name.Namespace == "" {
		o.Notify(fmt.Sprintf("ignored the hint %s: %q on %s (want namespace/deployment)", operatorHint, item.definition.operator, key.crd))
		return nil
	}
	finalizers := item.GetFinalizers()
	held := slices.Contains(finalizers, operatorFinalizer)
	deleting := item.GetDeletionTimestamp() != nil
	traits := o.readTraits(item.definition.traits)
	if deleting && !held || !deleting && held && item.ready() && !traits.owns {
		return nil
	}

	deployment, ok := o.deployments.get(name)
	if !ok || deployment.DeletionTimestamp != nil || deployment.Status.ReadyReplicas == 0 {
		return nil
	}
	if err := o.checkRights(ctx, deployment, item); err != nil {
		return err
	}
	switch started := o.startOf(deployment); {
	case traits.readsCRDsAtStart && started.Before(item.definition.established):
		return nil
	case time.Since(started) < traits.leaderAfter:
		o.queue.AddAfter(key, traits.leaderAfter-time.Since(started))
		return nil
	case deleting:
		return item.setFinalizers(ctx, slices.DeleteFunc(finalizers, func(f string) bool { return f == operatorFinalizer }))
	case !held:
		if traits.writesSpec {
			item.Unstructured = respelled(item.Unstructured)
		}
		return item.setFinalizers(ctx, append(finalizers, operatorFinalizer))
	case traits.owns:
		o.queue.AddAfter(key, workloadInterval)
		return o.runWorkload(ctx, item, traits)
	default:
		return item.markReady(ctx, "Reconciled", "Reconciled by "+name.String())
	}
}

// checkRights asks the API server, not a cache, whether the operator's account
// still exists and may change the instance.
func (o *operators) checkRights(ctx context.Context, deployment *appsv1.Deployment, item *instance) error {
	account := cache.NewObjectName(deployment.Namespace, cmp.Or(deployment.Spec.Template.Spec.ServiceAccountName, "default"))
	if _, err := o.typed.CoreV1().ServiceAccounts(account.Namespace).Get(ctx, account.Name, metav1.GetOptions{}); err != nil {
		return err
	}
	resource := item.definition.resource.GroupResource()
	if allowed, err := o.mayChange(ctx, account, resource, item.GetNamespace(), ""); allowed || err != nil {
		return err
	}
	return fmt.Errorf("%s may not change %s", account, resource)
}

// mayChange reports whether a ServiceAccount may update or patch one of some subresources, where "" is the resource itself.
func (c *cluster) mayChange(ctx context.Context, account cache.ObjectName, resource schema.GroupResource, namespace string, subresources ...string) (bool,
	error) {
	for _, subresource := range subresources {
		for _, verb := range []string{"update", "patch"} {
			review, err := c.typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
				Spec: authorizationv1.SubjectAccessReviewSpec{
					User:   fmt.Sprintf("system:serviceaccount:%s:%s", account.Namespace, account.Name),
					Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + account.Namespace},
					ResourceAttributes: &authorizationv1.ResourceAttributes{
						Verb: verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource, Namespace: namespace,
					},
				},
			}, metav1.CreateOptions{})
			if err != nil || review.Status.Allowed {
				return err == nil, err
			}
		}
	}
	return false, nil
}
