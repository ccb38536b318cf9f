package record

import (
	"slices"
	"strings"

	"kdag.dev/kdag/internal/model/annotations"
	"kdag.dev/kdag/internal/model/fieldowner"
	"kdag.dev/kdag/object"
)

// Migrate converts a body that was read in some format to the present one.
// Format 1 is format 2 without history and keep marks. Format 2 has English sentences where format 3 has codes,
// and no history for each release.
func (b *Body) Migrate(format int) {
	if format >= 3 {
		return
	}
	b.deriveReleaseHistories()
	// Format 2 did not remember --history.
	if count := len(b.Revisions); count > DefaultHistory {
		b.Limit = &count
	}
	for i := range b.Members {
		m := &b.Members[i]
		m.OnDelete, m.OnPrune = markOf(string(m.OnDelete)), markOf(string(m.OnPrune))
		for words, code := range installerCodes {
			if name, found := strings.CutPrefix(string(m.AdoptedFrom), words); found {
				m.AdoptedFrom = fieldowner.InstallerID(code + name)
			}
		}
	}
}

// These texts are those of format 2, and must not follow a change of kdag's messages.
var installerCodes = map[string]string{"Helm release ": "helm/", "kapp app ": "kapp/", "Argo CD application ": "argocd/",
	"Flux Kustomization ": "flux-kustomization/", "Flux HelmRelease ": "flux-helmrelease/"}

func markOf(sentence string) annotations.Mark {
	switch sentence {
	case "the Config keeps it":
		return annotations.InConfig
	case "marked as part of a chart's crds folder":
		return annotations.InChartCRDs
	}
	return annotations.Mark(strings.Replace(strings.TrimPrefix(sentence, "marked "), ": ", "=", 1))
}

// deriveReleaseHistories gives each release a revision for each of the set's in which its blob or its outcome changed.
func (b *Body) deriveReleaseHistories() {
	for i := range b.Releases {
		entry := &b.Releases[i]
		for j := range b.Revisions {
			entry.deriveRevision(&b.Revisions[j])
		}
		first := max(entry.Revision-len(entry.Revisions), 0) + 1
		for j := range entry.Revisions {
			revision := &entry.Revisions[j]
			revision.Number = first + j
			change := object.ReleaseChange{Release: entry.String(), Action: object.Install, Revision: revision.Number, Chart: revision.Chart, To: revision.Version}
			if revision.Number > 1 {
				change.Action, change.From = object.Upgrade, entry.Revisions[max(j-1, 0)].Version
			}
			made := b.Revision(revision.SetRevision)
			if made.RollbackTo > 0 {
				change.Action = object.Rollback
			}
			made.Changes = append(made.Changes, change)
		}
		entry.EditPresent(func(r *ReleaseRevision) { r.Digest = entry.Digest })
	}
}

func (r *Release) deriveRevision(of *Revision) {
	at := slices.IndexFunc(of.Releases, func(s ReleaseSummary) bool { return s.String() == r.String() })
	if at < 0 {
		r.Revisions = nil // it was not installed then, so earlier revisions are of another install
		return
	}
	summary, last := of.Releases[at], r.Present()
	next := ReleaseRevision{SetRevision: of.Number, Time: of.Time, Outcome: summary.Outcome,
		Provenance: Provenance{User: of.User, Message: of.Message, Commit: of.Commit},
		Chart:      summary.Chart, Version: summary.Version, AppVersion: summary.AppVersion, Blobs: blobsOf(of.Blobs, r.String())}
	sameContent := next.Stored() && last.Stored() && next.Blobs[0] == last.Blobs[0]
	if !sameContent || last.Outcome != Succeeded && next.Outcome == Succeeded {
		r.Append(next)
	}
}
