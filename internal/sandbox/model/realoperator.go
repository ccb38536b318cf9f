package model

import (
	"context"
	"fmt"
	"regexp"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"kdag.dev/kdag/internal/sandbox/audit"
)

// realOperators reports a good status for each resource of a kind that is known to get one, while a pod of a real program may write it.
// An image under a domain that is reserved for examples is no real program: whoever uses one plays its part, or gives a hint.
type realOperators struct {
	*cluster
	queue workqueue.TypedDelayingInterface[audit.Write]

	// written has the resourceVersion that its own last update of each resource made, so that it does not answer itself.
	written sync.Map

	mu sync.Mutex
	// recipes is by a CRD's name and resourceVersion, and the version of its kind. It has nil for a kind that gets no status.
	recipes map[string]*statusRecipe
	// waiting has the resources whose operator is not up.
	waiting map[audit.Write]bool
	// rights has the answers of the API server. A refusal is forgotten when the pod goes.
	rights map[rightOfPod]bool
}

type rightOfPod struct {
	pod       types.UID
	resource  schema.GroupResource
	namespace string
}

func addRealOperators(c *cluster) *realOperators {
	o := &realOperators{cluster: c, recipes: map[string]*statusRecipe{}, waiting: map[audit.Write]bool{}, rights: map[rightOfPod]bool{}}
	o.queue = addLoop(c, o.sync)
	c.pods.onChange(func(pod *corev1.Pod) {
		o.mu.Lock()
		defer o.mu.Unlock()
		for key := range o.waiting {
			if podReady(pod) {
				o.queue.Add(key)
			}
		}
	})
	return o
}

var exampleImage = regexp.MustCompile(`^([\w-]+\.)*(example(\.(com|org|net))?|test|invalid)(:\d+)?/`)

func (o *realOperators) recipeOf(ctx context.Context, resource schema.GroupVersionResource) (*statusRecipe, error) {
	meta, found := o.crds.get(clusterName(resource.GroupResource().String()))
	if !found { // the cache may be behind
		var err error
		meta, err = o.metadata.Resource(crdResource).Get(ctx, resource.GroupResource().String(), metav1.GetOptions{})
		if err != nil {
			return nil, ignoreNotFound(err)
		}
	}
	if hasModelledInstances(meta) {
		return nil, nil
	}
	key := meta.Name + " " + meta.ResourceVersion + " " + resource.Version
	o.mu.Lock()
	recipe, known := o.recipes[key]
	o.mu.Unlock()
	if known {
		return recipe, nil
	}
	crd, err := o.readCRD(ctx, meta.Name)
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.recipes[key] = recipeFor(crd, resource.Version)
	return o.recipes[key], nil
}

func (o *realOperators) sync(ctx context.Context, key audit.Write) error {
	recipe, err := o.recipeOf(ctx, key.Resource)
	if recipe == nil {
		return err
	}
	o.setWaiting(key, true)
	if runs, err := o.operatorRuns(ctx, key); !runs {
		return err
	}
	o.setWaiting(key, false)
	client := o.dynamic.Resource(key.Resource).Namespace(key.Namespace)
	object, err := client.Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil || object.GetAnnotations()[statusHint] != "" || object.GetDeletionTimestamp() != nil {
		return ignoreNotFound(err)
	}
	if recipe.isSubresource {
		object.Object["status"] = recipe.statusOf(object, object.GetGeneration())
		_, err = client.UpdateStatus(ctx, object, metav1.UpdateOptions{})
	} else if last, _ := o.written.Load(key); last != object.GetResourceVersion() {
		object.Object["status"] = recipe.statusOf(object, object.GetGeneration()+1) // this very write counts as a change
		var reply *unstructured.Unstructured
		reply, err = client.Update(ctx, object, metav1.UpdateOptions{})
		if err == nil {
			o.written.Store(key, reply.GetResourceVersion())
		}
	}
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		o.Notify(fmt.Sprintf("the sandbox cannot make up a status for %s %s, so give it the hint %s: %v", object.GetKind(), nameOf(object), statusHint, err))
		return nil
	}
	return ignoreNotFound(err)
}

func (o *realOperators) setWaiting(key audit.Write, waits bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting[key] = true
	if !waits {
		delete(o.waiting, key)
	}
}

func (o *realOperators) operatorRuns(ctx context.Context, key audit.Write) (bool, error) {
	for _, pod := range o.pods.list("") {
		if !podReady(pod) || exampleImage.MatchString(pod.Spec.Containers[0].Image) {
			continue
		}
		right := rightOfPod{pod.UID, key.Resource.GroupResource(), key.Namespace}
		o.mu.Lock()
		allowed, known := o.rights[right]
		o.mu.Unlock()
		if !known {
			var err error
			allowed, err = o.mayChange(ctx, cache.NewObjectName(pod.Namespace, pod.Spec.ServiceAccountName), right.resource, key.Namespace, "status", "")
			if err != nil {
				return false, err
			}
			o.mu.Lock()
			o.rights[right] = allowed
			o.mu.Unlock()
		}
		if allowed {
			return true, nil
		}
	}
	return false, nil
}
