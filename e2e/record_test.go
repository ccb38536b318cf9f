package e2e

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/testing/long"
	"kdag.dev/kdag/manifest"
)

func (b *bed) store(name string) setstore.Store {
	api, err := client.New(b.box.DirectConfig())
	must(b.T, err)
	b.Cleanup(api.Close)
	return setstore.Store{Client: api, Name: record.Name{Namespace: b.namespace, Name: name}}
}

// The fixture is a record as format 1 stored it, with its members. Never rewrite it: every release must open it.
func TestARecordOfFormat1Opens(t *testing.T) {
	long.Test(t)
	b := shared(t).in("test")
	b.kubectl("apply", "--server-side", "--field-manager=kdag", "-f", "testdata/record-v1.yaml")
	store := b.store("my-set")
	if id := store.Name.ID(); id != "applyset-0eFHV8ySqp7XoShsGvyWFQD3s96yqwHmzc4e0HR1dsY-v1" {
		t.Errorf("the ID is %s", id)
	}
	stored, err := store.Load(t.Context())
	must(t, err)
	if m := stored.Members; len(m) != 3 || !m[2].Completed || m[0].Digest == "" || m[0].UID == "" || m[0].Fields == "" ||
		m[0].File != "app.yaml" || !stored.Installed {
		t.Errorf("got %+v", stored)
	}
	b.kdag("status", "--name", "my-set").hasLine("job/once", "completed").has("apply succeeded")
	b.kdag("delete", "--name", "my-set", "--yes")
	b.inOrder(b.up("jobs/drain"), b.deleted("configmaps/a"), b.deleted("configmaps/b"))
	b.wantGone("secret/my-set")
}

func TestLongARecordOf100000EntriesIsReadBackWhole(t *testing.T) {
	long.Test(t)
	b := shared(t).in("large-record")
	store, stored := b.store("set"), &record.Record{}
	for i := range 100_000 {
		noise := func(salt string) string { return fieldowner.Digest(fmt.Append(nil, salt, i)) }
		stored.Members = append(stored.Members, record.Member{
			ID:     manifest.ID{Group: "apps", Kind: "Deployment", Namespace: fmt.Sprint("team-", i%500), Name: fmt.Sprint("service-", i)},
			Digest: noise("digest"), Fingerprint: fieldowner.Fingerprint{UID: noise("u") + noise("id"), Generation: 1, Fields: noise("fields"), Version: fmt.Sprint(i)},
		})
	}
	must(t, store.Save(t.Context(), stored))
	read, err := store.Load(t.Context())
	must(t, err)
	if !reflect.DeepEqual(read.Members, stored.Members) {
		t.Fatalf("read %d members back, or other ones", len(read.Members))
	}
	parts := strings.Fields(b.get("secrets", "{.items[*].metadata.name}"))
	b.kubectl("delete", "secret/"+parts[len(parts)-1])
	b.exits(1, "status", "--name", "set").has("damaged", "is missing")

	stored.Members = stored.Members[:10]
	must(t, store.Save(t.Context(), stored))
	b.wantField("secrets", "{.items[*].metadata.name}", "set")
}
