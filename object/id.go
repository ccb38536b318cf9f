package object

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An ID names one object in a cluster. It has no API version, because an
// object is the same object under every version of its kind.
//
// An ID with no Kind names a group of objects in a plan, such as a wave.
type ID struct {
	Group     string
	Kind      string
	Namespace string // empty for a cluster-scoped object
	Name      string
	// Run is set only on a step of a plan, for a hook that runs in several phases. It is 2 for the second run.
	Run int
}

// runMark comes before an ID's Run. No name of an object may have a percent sign.
const runMark = "%run"

// Object returns the ID without its Run.
func (id ID) Object() ID {
	id.Run = 0
	return id
}

// ParseID reads the form that String writes for an object.
func ParseID(text string) (ID, error) {
	var id ID
	switch parts := strings.Split(strings.TrimSpace(text), "/"); {
	case len(parts) == 3:
		id = ID{Group: parts[0], Kind: parts[1], Name: parts[2]}
	case len(parts) == 5 && parts[1] == "namespaces" && parts[2] != "":
		id = ID{Group: parts[0], Namespace: parts[2], Kind: parts[3], Name: parts[4]}
	}
	if id.Kind == "" || id.Name == "" {
		return ID{}, fmt.Errorf("%q is not an object ID: write GROUP/namespaces/NAMESPACE/KIND/NAME or GROUP/KIND/NAME", text)
	}
	return id, nil
}

// String gives kpt's form: apps/namespaces/shop/Deployment/web, or /Namespace/shop.
func (id ID) String() string {
	switch {
	case id.Kind == "":
		return "group:" + id.Name
	case id.Run > 0:
		return id.Object().String() + runMark + strconv.Itoa(id.Run)
	case id.Namespace == "":
		return id.Group + "/" + id.Kind + "/" + id.Name
	}
	return id.Group + "/namespaces/" + id.Namespace + "/" + id.Kind + "/" + id.Name
}

// Short gives the form that people read and type: shop/deployment/web, or namespace/shop.
func (id ID) Short() string {
	switch {
	case id.Kind == "":
		return id.Name
	case id.Namespace == "":
		return strings.ToLower(id.Kind) + "/" + id.Name
	}
	return id.Namespace + "/" + strings.ToLower(id.Kind) + "/" + id.Name
}

// GroupKind gives the object's type.
func (id ID) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: id.Group, Kind: id.Kind}
}

// Compare orders IDs by namespace, kind, name and group.
func (id ID) Compare(other ID) int {
	return cmp.Or(
		strings.Compare(id.Namespace, other.Namespace),
		strings.Compare(id.Kind, other.Kind),
		strings.Compare(id.Name, other.Name),
		strings.Compare(id.Group, other.Group),
		cmp.Compare(id.Run, other.Run),
	)
}

// MarshalText writes String's form.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads String's form.
func (id *ID) UnmarshalText(text []byte) (err error) {
	if name, ok := strings.CutPrefix(string(text), "group:"); ok {
		*id = ID{Name: name}
		return nil
	}
	name, run, repeated := strings.Cut(string(text), runMark)
	*id, err = ParseID(name)
	if repeated && err == nil {
		id.Run, err = strconv.Atoi(run)
	}
	return err
}
