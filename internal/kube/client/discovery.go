package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agnivade/levenshtein"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/model/field"
)

// A Resource is one version of a kind, as the server serves it.
type Resource struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
}

// ErrUnknownKind means that the cluster answered, and has no such kind.
var ErrUnknownKind = errors.New("the cluster does not serve")

// ErrGroupDown means that nothing is known of a kind, or of its objects.
var ErrGroupDown = errors.New("did not answer")

// A catalog is what discovery last found.
type catalog struct {
	refreshing sync.Mutex
	mu         sync.RWMutex
	served     map[schema.GroupKind][]Resource // the preferred version first
	// defined holds the kinds of CRDs that were seen Established, which discovery shows a little later.
	defined map[schema.GroupKind][]Resource
	// down holds the versions that do not answer, by group.
	down map[string][]schema.GroupVersion
	// stored holds the kinds whose objects can be listed and deleted.
	stored map[schema.GroupKind]bool
	read   time.Time
}

// contactPatience is how long a cluster may take to answer for the first time.
const contactPatience = 10 * time.Second

// Discover reads which kinds the cluster serves, unless it has done so since that time.
// A group that does not answer spoils nothing else.
func (c *Client) Discover(ctx context.Context, since time.Time) error {
	c.catalog.refreshing.Lock()
	defer c.catalog.refreshing.Unlock()
	if c.catalog.read.After(since) {
		return nil
	}
	if !c.catalog.read.IsZero() {
		return c.retry(ctx, false, c.discover)
	}
	// A wrong address should be told at once, and not retried until the deadline.
	var backoff Backoff
	for try := 1; ; try++ {
		err := within(ctx, contactPatience, false, c.discover)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("cannot reach the cluster at %s: %w", c.server, ctx.Err())
		case try < contactTries(err):
		case apierr.Code(err) != 0:
			return fmt.Errorf("the cluster at %s refused: %w", c.server, err)
		default:
			return fmt.Errorf("cannot reach the cluster at %s: %w", c.server, err)
		}
		_ = backoff.Wait(ctx, err) // the next try reports an ended ctx
	}
}

// contactTries is generous where an error shows that the address is right, and the server only troubled.
func contactTries(err error) int {
	switch code := apierr.Code(err); {
	case !apierr.Transient(err) && !apierr.MaybeTransient(err):
		return 1
	case errors.Is(err, context.DeadlineExceeded):
		return 2
	case code != 0 && code != http.StatusUnauthorized || apierr.ConnectionDropped(err):
		return 10
	}
	return 4
}

func (c *Client) discover(ctx context.Context) error {
	started := time.Now()
	groups, lists, err := c.discovery.ServerGroupsAndResourcesWithContext(ctx)
	down := map[string][]schema.GroupVersion{}
	if failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err); partial {
		for version := range failed {
			down[version.Group] = append(down[version.Group], version)
		}
	} else if err != nil {
		return err
	}
	preferred := map[string]bool{}
	for _, group := range groups {
		preferred[group.PreferredVersion.GroupVersion] = true
	}
	served, stored := map[schema.GroupKind][]Resource{}, map[schema.GroupKind]bool{}
	for _, list := range lists {
		for _, r := range list.APIResources {
			if strings.Contains(r.Name, "/") {
				continue
			}
			resource := Resource{schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind), r.Name, r.Namespaced}
			if slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete") {
				stored[resource.GroupKind()] = true
			}
			versions := served[resource.GroupKind()]
			at := len(versions)
			if preferred[list.GroupVersion] {
				at = 0
			}
			served[resource.GroupKind()] = slices.Insert(versions, at, resource)
		}
	}
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	c.catalog.served, c.catalog.stored, c.catalog.down, c.catalog.read = served, stored, down, started
	return nil
}

// Defined lists the versions that a CRD serves. The stored one is first, since it needs no conversion.
func Defined(crd map[string]any) []Resource {
	spec := field.Map(crd, "spec")
	var versions []Resource
	for _, version := range field.Maps(spec, "versions") {
		kind := schema.GroupVersionKind{Group: field.String(spec, "group"), Version: field.String(version, "name"), Kind: field.String(spec, "names", "kind")}
		at := len(versions)
		if field.Bool(version, "storage") {
			at = 0
		}
		if field.Bool(version, "served") {
			versions = slices.Insert(versions, at, Resource{kind, field.String(spec, "names", "plural"), field.String(spec, "scope") == "Namespaced"})
		}
	}
	return versions
}

// Define makes the versions of an Established CRD known, with no request.
func (c *Client) Define(versions []Resource) {
	if len(versions) == 0 {
		return
	}
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	if c.catalog.defined == nil {
		c.catalog.defined = map[schema.GroupKind][]Resource{}
	}
	c.catalog.defined[versions[0].GroupKind()] = versions
}

// Serves asks whether a custom resource is served, which shows that its CRD is
// Established in a few bytes where the CRD itself may take a megabyte.
func (c *Client) Serves(ctx context.Context, r Resource) bool {
	body, err := c.send(ctx, false, func() *rest.Request { return c.rest.Get().AbsPath("apis", r.Group, r.Version) })
	var list metav1.APIResourceList
	return err == nil && json.Unmarshal(body, &list) == nil &&
		slices.ContainsFunc(list.APIResources, func(served metav1.APIResource) bool { return served.Name == r.Plural })
}

// Forget drops what Define was told, so that the next run goes by discovery alone.
func (c *Client) Forget() {
	c.catalog.mu.Lock()
	defer c.catalog.mu.Unlock()
	c.catalog.defined = nil
}

// Resolve finds where a kind is served. An empty version means the preferred one.
func (c *Client) Resolve(kind schema.GroupVersionKind) (Resource, error) {
	c.catalog.mu.RLock()
	defer c.catalog.mu.RUnlock()
	versions := slices.Concat(c.catalog.defined[kind.GroupKind()], c.catalog.served[kind.GroupKind()])
	for _, resource := range versions {
		if kind.Version == "" || kind.Version == resource.Version {
			return resource, nil
		}
	}
	switch {
	case c.catalog.down[kind.Group] != nil:
		return Resource{}, fmt.Errorf("API group %s %w", kind.Group, ErrGroupDown)
	case len(versions) > 0:
		return Resource{}, fmt.Errorf("%w %s at version %s; it has %s", ErrUnknownKind, kind.GroupKind(), kind.Version, versions[0].GroupVersion())
	}
	return Resource{}, fmt.Errorf("%w the kind %s", ErrUnknownKind, kind.GroupKind())
}

// Versions lists the versions of a kind that discovery found.
func (c *Client) Versions(kind schema.GroupKind) []Resource {
	c.catalog.mu.RLock()
	defer c.catalog.mu.RUnlock()
	return c.catalog.served[kind]
}

// ResolveNear is Resolve, for any version if that one is not served.
func (c *Client) ResolveNear(kind schema.GroupVersionKind) (Resource, error) {
	if resource, err := c.Resolve(kind); err == nil {
		return resource, nil
	}
	return c.Resolve(kind.GroupKind().WithVersion(""))
}

// Served returns the preferred version of each kind that discovery found.
func (c *Client) Served() map[schema.GroupKind]Resource {
	c.catalog.mu.RLock()
	defer c.catalog.mu.RUnlock()
	served := make(map[schema.GroupKind]Resource, len(c.catalog.served))
	for kind, versions := range c.catalog.served {
		served[kind] = versions[0]
	}
	return served
}

// Stored returns those of Served whose objects can be listed and deleted, which
// are all that the garbage collector and the namespace controller remove. It also
// returns the API groups that did not answer, whose kinds are not known.
func (c *Client) Stored() (resources []Resource, down []string) {
	c.catalog.mu.RLock()
	defer c.catalog.mu.RUnlock()
	for kind := range c.catalog.stored {
		resources = append(resources, c.catalog.served[kind][0])
	}
	return resources, slices.Sorted(maps.Keys(c.catalog.down))
}

// Suggest returns a served kind that this one looks like a typo of.
func (c *Client) Suggest(kind schema.GroupKind) (Resource, bool) {
	served := c.Served()
	distance := func(other schema.GroupKind) int {
		return 2*levenshtein.ComputeDistance(strings.ToLower(kind.Kind), strings.ToLower(other.Kind)) + min(3, levenshtein.ComputeDistance(kind.Group, other.Group))
	}
	nearest := slices.SortedFunc(maps.Keys(served), func(a, b schema.GroupKind) int {
		return cmp.Or(distance(a)-distance(b), strings.Compare(a.String(), b.String()))
	})
	if len(nearest) == 0 || nearest[0] == kind || distance(nearest[0]) > 4 {
		return Resource{}, false
	}
	return served[nearest[0]], true
}

// Version returns the server's, such as v1.34.3.
func (c *Client) Version(ctx context.Context) (string, error) {
	body, err := c.send(ctx, false, func() *rest.Request { return c.rest.Get().AbsPath("version") })
	var info version.Info
	if err == nil {
		err = json.Unmarshal(body, &info)
	}
	return info.GitVersion, err
}

// Down lists the API versions that are registered and do not answer.
func (c *Client) Down() []schema.GroupVersion {
	c.catalog.mu.RLock()
	defer c.catalog.mu.RUnlock()
	return slices.Concat(slices.Collect(maps.Values(c.catalog.down))...)
}
