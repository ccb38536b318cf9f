package client

import (
	"context"
	"encoding/json"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/model/kinds"
	"kdag.dev/kdag/internal/model/live"
)

// The resources that every cluster serves, and kdag reads for its own ends.
var (
	Namespaces     = Resource{kinds.Namespace.WithVersion("v1"), "namespaces", false}
	Pods           = Resource{kinds.Pod.WithVersion("v1"), "pods", true}
	Secrets        = Resource{kinds.Secret.WithVersion("v1"), "secrets", true}
	ConfigMaps     = Resource{kinds.ConfigMap.WithVersion("v1"), "configmaps", true}
	Events         = Resource{schema.GroupVersionKind{Version: "v1", Kind: "Event"}, "events", true}
	Leases         = Resource{schema.GroupVersionKind{Group: "coordination.k8s.io", Version: "v1", Kind: "Lease"}, "leases", true}
	EndpointSlices = Resource{schema.GroupVersionKind{Group: "discovery.k8s.io", Version: "v1", Kind: "EndpointSlice"}, "endpointslices", true}
	CRDs           = Resource{kinds.CRD.WithVersion("v1"), "customresourcedefinitions", false}
)

// A Ref is the address of one object.
type Ref struct {
	Resource
	Namespace, Name string
}

// At gives the address of one of the resource's objects.
func (r Resource) At(namespace, name string) Ref { return Ref{r, namespace, name} }

func (r Ref) path(request *rest.Request) *rest.Request {
	if r.Group == "" {
		request.AbsPath("api", r.Version)
	} else {
		request.AbsPath("apis", r.Group, r.Version)
	}
	request.NamespaceIfScoped(r.Namespace, r.Namespaced && r.Namespace != "").Resource(r.Plural)
	if r.Name != "" {
		request.Name(r.Name)
	}
	return request
}

// Get reads one object. It returns nil if there is none.
func (c *Client) Get(ctx context.Context, ref Ref, depth Depth) (*live.Object, error) {
	body, err := c.send(ctx, false, func() *rest.Request {
		return ref.path(c.rest.Get()).SetHeader("Accept", depth.accept("PartialObjectMetadata"))
	})
	switch {
	case apierr.Absent(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return ref.decode(body, depth)
}

// A Query is a set of objects of one kind.
type Query struct {
	Resource
	Namespace      string // empty for all
	Labels, Fields string // selectors
	Depth          Depth
}

func (q Query) path(request *rest.Request) *rest.Request {
	for name, value := range map[string]string{"labelSelector": q.Labels, "fieldSelector": q.Fields} {
		if value != "" {
			request.Param(name, value)
		}
	}
	return q.At(q.Namespace, "").path(request)
}

const pageSize = 5000

// List reads every object of a query.
func (c *Client) List(ctx context.Context, q Query) ([]*live.Object, error) {
	objects, _, err := c.ListWanted(ctx, q, func(*live.Object) bool { return true })
	return objects, err
}

// ListWanted is List, and also returns the list's resourceVersion. It keeps only the objects that are wanted, so that a large cluster costs no memory.
func (c *Client) ListWanted(ctx context.Context, q Query, wanted func(*live.Object) bool) (objects []*live.Object, version string, err error) {
	for next := ""; ; {
		body, err := c.send(ctx, false, func() *rest.Request {
			request := q.path(c.rest.Get()).Param("limit", strconv.Itoa(pageSize)).SetHeader("Accept", q.Depth.accept("PartialObjectMetadataList"))
			if next != "" {
				request.Param("continue", next)
			}
			return request
		})
		if next != "" && apierrors.IsResourceExpired(err) {
			objects, next = nil, ""
			continue
		}
		if err != nil {
			return nil, "", err
		}
		var page struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		if err := json.Unmarshal(body, &page); err != nil {
			return nil, "", err
		}
		for _, item := range page.Items {
			object, err := q.decode(item, q.Depth)
			if err != nil {
				return nil, "", err
			}
			if wanted(object) {
				objects = append(objects, object)
			}
		}
		next = page.Metadata.Continue
		if next == "" {
			return objects, page.Metadata.ResourceVersion, nil
		}
	}
}

// Log returns the last lines of a container's log, or of the run before its last restart.
func (c *Client) Log(ctx context.Context, namespace, pod, container string, previous bool, lines int) (string, error) {
	body, err := c.send(ctx, false, func() *rest.Request {
		return Pods.At(namespace, pod).path(c.rest.Get()).SubResource("log").Param("container", container).
			Param("previous", strconv.FormatBool(previous)).Param("tailLines", strconv.Itoa(lines)).Param("limitBytes", "8192")
	})
	return string(body), err
}
