package faults_test

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/e2e/faults/sequence"
	"kdag.dev/kdag/manifest"
)

// A helmRecord is one revision of a release, as Helm would read it.
type helmRecord struct {
	Name     string
	Version  int
	Info     struct{ Status string }
	Manifest string
}

// helmRecords are by release, oldest first.
type helmRecords map[string][]helmRecord

func readHelmRecords(t *testing.T, releases []string) helmRecords {
	records := helmRecords{}
	if len(releases) == 0 {
		return records
	}
	eventually(t, "list Helm's records", func(ctx context.Context) error {
		list, err := clientOf(manifest.ID{Kind: "Secret"}).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,name in (" + strings.Join(releases, ",") + ")"})
		if err != nil {
			return err
		}
		for _, secret := range list.Items {
			var r helmRecord
			unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(valueOf(&secret, "release"))))
			must(t, err)
			must(t, json.NewDecoder(unpacked).Decode(&r))
			records[r.Name] = append(records[r.Name], r)
		}
		return nil
	})
	for _, revisions := range records {
		slices.SortFunc(revisions, func(a, b helmRecord) int { return a.Version - b.Version })
	}
	return records
}

// untrueRecords compares Helm's records with an input that is in force. Each of its releases is deployed as the input has it, and no other has a record.
func (o *oracle) untrueRecords(a attempt, in *sequence.Input) (wrong []string) {
	for release := range a.records {
		if a.bearsOn(release) && !o.withHelm[release] && !slices.Contains(in.Releases(), release) {
			wrong = append(wrong, "Helm still has a record of "+release)
		}
	}
	for _, release := range in.Releases() {
		revisions := a.records[release]
		deployed := slices.IndexFunc(revisions, func(r helmRecord) bool { return r.Info.Status == "deployed" })
		if deployed < 0 || deployed != len(revisions)-1 {
			wrong = append(wrong, "Helm's last record of "+release+" is not its one deployed record")
			continue
		}
		for _, text := range a.manifestDifferences(revisions[deployed].Manifest, in.Only(release)) {
			wrong = append(wrong, "Helm's record of "+release+" "+text)
		}
	}
	return wrong
}

func (a attempt) manifestDifferences(stream string, release *sequence.Input) (wrong []string) {
	documents := map[string]string{}
	for text := range strings.SplitSeq(stream, "\n---") {
		var o metav1.PartialObjectMetadata
		if err := yaml.Unmarshal([]byte(text), &o); err != nil {
			return []string{"is not YAML"}
		} else if o.Name != "" {
			documents[o.Name] = text
		}
	}
	for _, o := range release.Objects {
		text, stamp := documents[o.ID.Name], fmt.Sprint("stamp-", o.Stamp)
		switch {
		case o.Hook != "":
			continue
		case text == "":
			wrong = append(wrong, "lacks "+o.ID.Short())
		case slices.ContainsFunc(stampPattern.FindAllString(text, -1), func(found string) bool { return found != stamp }):
			wrong = append(wrong, "has another revision of "+o.ID.Short())
		case o.HasPassword() && !o.CreateOnly && !strings.Contains(text, valueOf(a.after[o.ID], "password")):
			wrong = append(wrong, "has another password in "+o.ID.Short())
		}
		delete(documents, o.ID.Name)
	}
	for name := range documents {
		wrong = append(wrong, "still has "+name)
	}
	return wrong
}
