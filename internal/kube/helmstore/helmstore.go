// Package helmstore reads and writes Helm's own records of releases in a cluster.
package helmstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/helmrelease"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

// A Listing has the metadata of the records of some releases.
type Listing struct {
	// Records are by NAMESPACE/NAME.
	Records map[string]helmrelease.Records
	// Unlisted has, for each namespace in which the user may not list them, the refusal.
	Unlisted map[string]error
}

// namesInSelector bounds the names in a label selector, which is part of a URL.
const namesInSelector = 100

func resourceFor(inConfigMaps bool) client.Resource {
	if inConfigMaps {
		return client.ConfigMaps
	}
	return client.Secrets
}

// List finds the records of some releases, each named as NAMESPACE/NAME. It takes one request, unless the user may not list in all namespaces.
func List(ctx context.Context, api client.API, releases []string, inConfigMaps bool) (Listing, error) {
	if len(releases) == 0 {
		return Listing{}, nil
	}
	names, namespaces, wanted := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, release := range releases {
		namespace, name, _ := strings.Cut(release, "/")
		names[name], namespaces[namespace], wanted[release] = true, true, true
	}
	selector := "owner=helm"
	if len(names) <= namesInSelector {
		selector += ",name in (" + strings.Join(slices.Sorted(maps.Keys(names)), ",") + ")"
	}
	var mu sync.Mutex
	var found []*live.Object
	unlisted := map[string]error{}
	listIn := func(namespace string) error {
		records, _, err := api.ListWanted(ctx, client.Query{Resource: resourceFor(inConfigMaps), Namespace: namespace, Labels: selector},
			func(o *live.Object) bool { return wanted[helmrelease.ReleaseOf(o)] })
		mu.Lock()
		defer mu.Unlock()
		found = append(found, records...)
		if apierrors.IsForbidden(err) {
			unlisted[namespace] = err
			return nil
		}
		return err
	}
	var err error
	if len(namespaces) > 1 {
		err = listIn("")
	}
	if len(namespaces) == 1 || unlisted[""] != nil {
		err = client.TryInParallel(slices.Collect(maps.Keys(namespaces)), listIn)
	}
	if err != nil {
		return Listing{}, fmt.Errorf("list Helm's records: %w", err)
	}
	return Listing{helmrelease.Group(found), unlisted}, nil
}

func refOf(record *live.Object) client.Ref {
	return resourceFor(record.Kind == kinds.ConfigMap.Kind).At(record.Namespace, record.Name)
}

// Read returns the revision in a listed record.
func Read(ctx context.Context, api client.API, record *live.Object) (*helmrelease.Content, error) {
	whole, err := api.Get(ctx, refOf(record), client.Whole)
	if err != nil {
		return nil, fmt.Errorf("read Helm's record %s: %w", record.ID().Short(), err)
	} else if whole == nil {
		return nil, fmt.Errorf("the record %s of Helm's has just been deleted; run this again", record.ID().Short())
	}
	return helmrelease.Decode(whole)
}

// Write stores a revision, in place of any record of that number.
func Write(ctx context.Context, api client.API, content *helmrelease.Content, inConfigMap bool) (written *live.Object, err error) {
	body, err := content.Encode(inConfigMap, time.Now())
	if err != nil {
		return nil, err
	}
	ref := resourceFor(inConfigMap).At(content.Namespace, helmrelease.NameOf(content.Name, content.Version))
	written, err = api.Create(ctx, ref, client.Write{Body: body})
	if apierrors.IsAlreadyExists(err) {
		return api.Update(ctx, ref, client.Write{Body: body})
	}
	return written, err
}

// Supersede marks a listed record as no longer the deployed one.
func Supersede(ctx context.Context, api client.API, record *live.Object) error {
	whole, err := api.Get(ctx, refOf(record), client.Whole)
	if err != nil || whole == nil {
		return err
	}
	body, err := helmrelease.Supersede(whole)
	if err == nil {
		_, err = api.Update(ctx, refOf(record), client.Write{Body: body})
	}
	return err
}

// Remove deletes listed records.
func Remove(ctx context.Context, api client.API, records helmrelease.Records) error {
	return client.TryInParallel(records, func(record *live.Object) error {
		_, err := api.Delete(ctx, refOf(record), metav1.Preconditions{UID: &record.UID})
		return err
	})
}
