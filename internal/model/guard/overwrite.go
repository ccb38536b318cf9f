package guard

import (
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/crdschema"
	"kdag.dev/kdag/internal/model/field"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// An Overwrite is an apply to an object that exists.
type Overwrite struct {
	Policy
	// Wanted is the manifest, and Sent the content that the apply would send.
	Wanted *object.Object
	Sent   map[string]any
	// Cluster must have the object. Of a Secret or a CRD that changes, it must have the whole too.
	Cluster *live.Observation
	Sets    record.Sets
	// Installs is set if the object's release is installed anew, and the user has not asked for new generated values.
	Installs bool
}

// An overwriteCheck says why an Overwrite must not be made, and which flag allows it, or gives "".
type overwriteCheck struct {
	name    string
	refuses func(Overwrite, *live.Object) string
}

var overwriteChecks = []overwriteCheck{
	{"unnamed", checkUnnamed},
	{"others-secret", checkOthersSecret},
	{"kept-password", checkKeptPassword},
	{"stored-fields", checkStoredFields},
}

// RefusalOf returns why an apply would lose what an object holds, as a phrase that follows its name, or "".
func RefusalOf(o Overwrite) string {
	for _, c := range overwriteChecks {
		if why := c.refuses(o, o.Cluster.Objects[o.Wanted.ID]); why != "" {
			return why
		}
	}
	return ""
}

// checkUnnamed stops a run with no name, which counts as an install and makes no revision, from writing to a set's objects.
func checkUnnamed(o Overwrite, current *live.Object) string {
	set := o.Sets.Other(current, o.Set)
	if o.Set.Given() || set == "" || !fieldowner.Applied(current) || o.Wanted.FromCRDs {
		return ""
	}
	return "belongs to " + set + ", and this run has no name: give that set's --name"
}

// checkOthersSecret stops a chart from replacing values that no revision has. Nobody typed the new ones.
func checkOthersSecret(o Overwrite, current *live.Object) string {
	lost := o.lostKeys()
	if lost == "" || o.Adopt || fieldowner.Written(current) || o.Members[o.Wanted.ID].UID == string(current.UID) {
		return ""
	}
	return "was not made by kdag, and release " + o.Wanted.Release.Name + " would overwrite its " + lost + "; --adopt allows that"
}

// checkKeptPassword stops a new install from replacing a password that was kept for its data, as when a value has been forgotten.
func checkKeptPassword(o Overwrite, _ *live.Object) string {
	lost, claims := o.lostKeys(), o.Members[o.Wanted.ID].Claims
	if lost == "" || len(claims) == 0 || !o.Installs || o.DeleteData {
		return ""
	}
	return "was kept for " + claims[0].Short() + ", and the new install would overwrite its " + lost + ": give the old value, or pass --delete-data"
}

// lostKeys names the keys of a live Secret whose values a chart would replace, or gives "".
func (o Overwrite) lostKeys() string {
	i := slices.IndexFunc(o.Cluster.Secrets, func(secret *object.Object) bool { return secret.ID == o.Wanted.ID })
	if i < 0 || o.Wanted.Release == nil {
		return ""
	}
	now, sent := field.StringMap(o.Cluster.Secrets[i].Object, "data"), field.StringMap(o.Sent, "data")
	hook := annotations.Read(o.Wanted).Hook
	recreated := hook != nil && !hook.Lasts
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(now)), func(key string) bool {
		value, isSent := sent[key]
		return now[key] == "" || value == now[key] || !isSent && !recreated
	}), ", ")
}

// checkStoredFields stops a CRD from dropping a field that stored objects use. The server would prune it from each at its next write.
func checkStoredFields(o Overwrite, _ *live.Object) string {
	stored := o.Cluster.Definitions[o.Wanted.ID]
	if stored == nil || o.DeleteData {
		return ""
	}
	const allow = "; --delete-data allows that"
	if stored.Err != nil {
		return "drops fields, and the objects that may use them could not be listed (" + stored.Err.Error() + ")" + allow
	}
	for _, instance := range stored.Instances {
		m, member := o.Members[instance.ID()]
		inInput := o.Manifests[instance.ID()] != nil
		if member && !inInput && KeepOf(instance.Manifest(), o.Selectors).Or(m.Keep).OnPrune == "" {
			continue // it is to be pruned
		}
		for _, path := range crdschema.Pruned(stored.CRD, o.Wanted.Object, instance.GroupVersionKind().Version, instance.Content.Object) {
			// A field that only kdag has set goes or stays as the object's own manifest says.
			if !inInput || !fieldowner.OnlyOurs(instance, path[strings.LastIndex(path, ".")+1:]) {
				return "drops the field " + path + ", so " + instance.ID().Short() + " would lose its value" + allow
			}
		}
	}
	return ""
}
