package main

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/manifest"
)

const (
	bareWidth = 64
	barePoll  = 100 * time.Millisecond
)

// A bareClient does the least that any tool must: one request for each object, with no parsing, discovery or wait for readiness.
type bareClient struct {
	api dynamic.Interface
	// plurals has those that the input's CRDs give.
	plurals map[schema.GroupKind]string
}

func (t *track) bareClient() (*bareClient, error) {
	config := t.box.Config()
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	api, err := dynamic.NewForConfig(config)
	c := &bareClient{api, map[schema.GroupKind]string{}}
	for _, o := range t.objects {
		if o.ID.GroupKind() == kinds.CRD {
			c.plurals[kinds.DefinedBy(o.Object)] = field.String(o.Object, "spec", "names", "plural")
		}
	}
	return c, err
}

func (c *bareClient) at(o *manifest.Object) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	if plural, defined := c.plurals[o.ID.GroupKind()]; defined {
		resource.Resource = plural
	}
	return c.api.Resource(resource).Namespace(o.ID.Namespace)
}

// batches splits objects into Namespaces and CRDs, webhook configurations and APIServices, and the rest.
// The second kind would have the server refuse other objects until their backends run.
func batches(objects []*manifest.Object) (containers, webhooks, rest []*manifest.Object) {
	for _, o := range objects {
		switch kind := o.ID.GroupKind(); {
		case kind == kinds.Namespace || kind == kinds.CRD:
			containers = append(containers, o)
		case kinds.IsWebhooks(kind) || kind == kinds.APIService:
			webhooks = append(webhooks, o)
		default:
			rest = append(rest, o)
		}
	}
	return containers, webhooks, rest
}

// pushing applies the objects. It tries a custom resource again until its CRD is served.
func (c *bareClient) pushing(objects []*manifest.Object) step {
	containers, webhooks, rest := batches(objects)
	return inTurn(batch{containers, c.apply}, batch{rest, c.apply}, batch{webhooks, c.apply})
}

// removing deletes the objects in the reverse order, and waits until the Namespaces and CRDs are gone.
func (c *bareClient) removing(objects []*manifest.Object) step {
	containers, webhooks, rest := batches(objects)
	return inTurn(batch{webhooks, c.delete}, batch{rest, c.delete}, batch{containers, c.delete}, batch{containers, c.isGone})
}

func (c *bareClient) apply(ctx context.Context, o *manifest.Object) (done bool, err error) {
	_, err = c.at(o).Apply(ctx, o.ID.Name, &o.Unstructured, metav1.ApplyOptions{FieldManager: "bench", Force: true})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return true, err
}

func (c *bareClient) delete(ctx context.Context, o *manifest.Object) (done bool, err error) {
	err = c.at(o).Delete(ctx, o.ID.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	return true, err
}

func (c *bareClient) isGone(ctx context.Context, o *manifest.Object) (done bool, err error) {
	if _, err = c.at(o).Get(ctx, o.ID.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return true, nil
	}
	return false, err
}

// A batch is a request to make for each of some objects, and to repeat until it is done.
type batch struct {
	objects []*manifest.Object
	request func(context.Context, *manifest.Object) (done bool, err error)
}

func inTurn(all ...batch) step {
	return func(ctx context.Context) (usage, error) {
		started := time.Now()
		for _, b := range all {
			group, ctx := errgroup.WithContext(ctx)
			group.SetLimit(bareWidth)
			for _, o := range b.objects {
				group.Go(func() error {
					if err := wait.PollUntilContextCancel(ctx, barePoll, true, func(ctx context.Context) (bool, error) { return b.request(ctx, o) }); err != nil {
						return fmt.Errorf("%s: %w", o.ID.Short(), err)
					}
					return nil
				})
			}
			if err := group.Wait(); err != nil {
				return usage{}, err
			}
		}
		return usage{Started: started, Ended: time.Now(), Passes: 1}, nil
	}
}
