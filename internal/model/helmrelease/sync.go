package helmrelease

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kdag.dev/kdag/internal/model/record"
)

// A Sync is what must be done to Helm's records of a release, so that they agree with the set's record.
type Sync struct {
	// Write has the revisions that get a record, oldest first.
	Write []record.ReleaseRevision
	// Supersede has the records that are no longer the deployed one, or that Helm has written since the set last did. Remove has those that are too old.
	Supersede, Remove Records
}

// ChangedSince reports whether Helm, or another set, has added a revision to a release after the set last did.
func (r Records) ChangedSince(entry *record.Release) bool {
	return r.Exists() && Number(r.Latest()) > cmp.Or(entry.Helm.Latest, entry.LastNumber()) && !r.Reinstalled(entry)
}

// Reinstalled reports whether Helm has uninstalled a release of the set, and installed it again. The records are then not the set's.
func (r Records) Reinstalled(entry *record.Release) bool {
	own := r.Numbered(entry.Helm.Latest)
	return r.Exists() && entry.Helm.UID != "" && (own != nil && own.UID != entry.Helm.UID || Number(r.Latest()) < entry.Helm.Latest)
}

// Sync compares the records with a release's history. listed is false if they could not be read. limit is the most to keep.
func (r Records) Sync(entry record.Release, listed bool, limit int) (s Sync) {
	present := entry.Present()
	switch isMissing := listed && r.Numbered(present.Number) == nil && entry.Helm.UID != "" && !r.Exists(); {
	case limit == 0:
		return Sync{Remove: r}
	case present.Number == 0 || present.ByHelm || present.Outcome == record.Running, present.Number <= entry.Helm.Latest && !isMissing:
		return s
	}
	for _, revision := range entry.Revisions {
		if revision.Number == present.Number || entry.Helm.Latest == 0 && revision.Stored() && !revision.ByHelm {
			s.Write = append(s.Write, revision)
		}
	}
	good := cmp.Or(entry.LastGood(present.Number+1), &record.ReleaseRevision{}).Number
	room := limit - len(s.Write)
	for _, o := range slices.Backward(r) {
		switch number := Number(o); {
		case slices.ContainsFunc(s.Write, func(w record.ReleaseRevision) bool { return w.Number == number }):
			continue
		case room <= 0 && number != good:
			s.Remove = append(s.Remove, o)
		case Status(o) == Deployed && number < good, Status(o) == Superseded && number > entry.Helm.Latest:
			s.Supersede = append(s.Supersede, o)
		}
		room--
	}
	return s
}

// Describe gives the content the number, the times and the status of one of a release's revisions.
func (c *Content) Describe(entry record.Release, revision record.ReleaseRevision) {
	c.Version = revision.Number
	c.Info.FirstDeployed, c.Info.LastDeployed = entry.Revisions[0].Time.Format(time.RFC3339), revision.Time.Format(time.RFC3339)
	action := "Upgrade"
	if entry.LastGood(revision.Number) == nil && entry.Revisions[0].Number == 1 {
		action = "Install"
	}
	c.Info.Status, c.Info.Description = Deployed, action+" complete"
	if revision.RollbackTo > 0 {
		action, c.Info.Description = "Rollback", fmt.Sprint("Rollback to ", revision.RollbackTo)
	}
	switch {
	case revision.Outcome != record.Succeeded:
		c.Info.Status, c.Info.Description = Failed, action+" "+revision.Outcome
	case entry.LastGood(entry.LastNumber()+1).Number != revision.Number:
		c.Info.Status = Superseded
	}
	c.Info.Description = strings.TrimSuffix(c.Info.Description+": "+revision.Message, ": ")
}

// Uninstalled reports whether the records that the set wrote for a release have all gone, as they do with helm uninstall.
func (r Records) Uninstalled(entry *record.Release) bool { return entry.Helm.UID != "" && !r.Exists() }
