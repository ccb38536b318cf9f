package model

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
)

// definitions follows the few CRDs that a model acts on, and their instances.
// All others are seen as metadata only: a large install has megabytes of schema.
type definitions struct {
	cluster             *cluster
	subscribers         []func(crd string)
	instanceSubscribers []func(instanceKey)

	mu     sync.Mutex
	byName map[string]definition
}

// definition is what the models need of one CRD.
type definition struct {
	uid              types.UID
	resourceVersion  string
	resource         schema.GroupVersionResource
	hasStatus        bool
	operator, traits string
	// established is when its instances were first served.
	established time.Time
	conversion  *apiextensionsv1.WebhookClientConfig
	// instances is nil unless a model acts on them and the CRD is established.
	instances *store[*unstructured.Unstructured]
	stopWatch context.CancelFunc
}

// instanceKey names one custom resource.
type instanceKey struct {
	crd  string
	name cache.ObjectName
}

func newDefinitions(c *cluster) *definitions {
	d := &definitions{cluster: c, byName: map[string]definition{}}
	queue := addLoop(c, d.sync)
	c.crds.onChange(func(crd *metav1.PartialObjectMetadata) { queue.Add(crd.Name) })
	return d
}

func (d *definitions) onChange(changed func(crd string)) {
	d.subscribers = append(d.subscribers, changed)
}

func (d *definitions) onInstanceChange(changed func(instanceKey)) {
	d.instanceSubscribers = append(d.instanceSubscribers, changed)
}

func (d *definitions) get(crd string) (definition, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	found, ok := d.byName[crd]
	return found, ok
}

func (d *definitions) names() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Keys(d.byName))
}

func (d *definitions) instances(crd, namespace string) []*unstructured.Unstructured {
	if found, _ := d.get(crd); found.instances != nil {
		return found.instances.list(namespace)
	}
	return nil
}

func (d *definitions) instance(key instanceKey) (*instance, bool) {
	found, _ := d.get(key.crd)
	if found.instances == nil {
		return nil, false
	}
	o, ok := found.instances.get(key.name)
	client := d.cluster.dynamic.Resource(found.resource).Namespace(key.name.Namespace)
	return &instance{Unstructured: o, definition: found, client: client}, ok
}

func (d *definitions) sync(ctx context.Context, name string) error {
	meta, ok := d.cluster.crds.get(clusterName(name))
	if !ok || !hasModelledInstances(meta) && !mayConvert(meta) {
		d.forget(name)
		return nil
	}
	crd, err := d.cluster.readCRD(ctx, name)
	if err != nil {
		return ignoreNotFound(err)
	}
	d.remember(ctx, crd)
	for _, changed := range d.subscribers {
		changed(name)
	}
	return nil
}

// readCRD reads a whole CRD from the server, since the cache has only its metadata.
func (c *cluster) readCRD(ctx context.Context, name string) (*apiextensionsv1.CustomResourceDefinition, error) {
	raw, err := c.dynamic.Resource(crdResource).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	crd := new(apiextensionsv1.CustomResourceDefinition)
	return crd, runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, crd)
}

func (d *definitions) forget(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if old := d.byName[name]; old.instances != nil {
		old.stopWatch()
	}
	delete(d.byName, name)
}

func (d *definitions) remember(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) {
	d.mu.Lock()
	defer d.mu.Unlock()
	old, current := d.byName[crd.Name], summarize(crd)
	if old.uid == current.uid && old.resource == current.resource {
		current.instances, current.stopWatch, current.established = old.instances, old.stopWatch, old.established
	} else if old.instances != nil {
		old.stopWatch()
	}
	if current.instances == nil && hasModelledInstances(crd) && apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established) {
		current.instances, current.stopWatch = d.watch(ctx, crd.Name, current.resource)
		current.established = time.Now()
	}
	d.byName[crd.Name] = current
}

func (d *definitions) watch(ctx context.Context, crd string, resource schema.GroupVersionResource) (*store[*unstructured.Unstructured], context.CancelFunc) {
	instances := newStore(&unstructured.Unstructured{}, d.cluster.dynamic.Resource(resource))
	for _, changed := range d.instanceSubscribers {
		instances.onChange(func(o *unstructured.Unstructured) { changed(instanceKey{crd, nameOf(o)}) })
	}
	ctx, stop := context.WithCancel(ctx)
	d.cluster.running.Go(func() { instances.RunWithContext(ctx) })
	return instances, stop
}

func summarize(crd *apiextensionsv1.CustomResourceDefinition) definition {
	d := definition{uid: crd.UID, resourceVersion: crd.ResourceVersion, operator: crd.Annotations[operatorHint], traits: crd.Annotations[traitsHint]}
	for _, version := range crd.Spec.Versions {
		// The stored version needs no conversion webhook.
		if version.Served && (version.Storage || d.resource.Empty()) {
			d.resource = schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}
			d.hasStatus = version.Subresources != nil && version.Subresources.Status != nil
		}
	}
	if conversion := crd.Spec.Conversion; conversion != nil && conversion.Webhook != nil {
		d.conversion = conversion.Webhook.ClientConfig
	}
	return d
}

func hasModelledInstances(crd metav1.Object) bool {
	return crd.GetAnnotations()[operatorHint] != "" || slices.Contains(certManagerCRDs, crd.GetName())
}

// mayConvert tells from metadata alone whether a CRD has a conversion webhook:
// if it has, some manager owns that field.
func mayConvert(crd metav1.Object) bool {
	return slices.ContainsFunc(crd.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:webhook"`))
	})
}
