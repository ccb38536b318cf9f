package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/app/plain"
	"kdag.dev/kdag/object"
)

type revisionEntry struct {
	Revision    int                    `json:"revision"`
	SetRevision int                    `json:"setRevision,omitempty"`
	Time        time.Time              `json:"time"`
	Outcome     string                 `json:"outcome"`
	User        string                 `json:"user"`
	Message     string                 `json:"message"`
	Commit      string                 `json:"commit,omitempty"`
	RollbackTo  int                    `json:"rollbackTo,omitempty"`
	Stored      bool                   `json:"stored"`
	Releases    []releaseEntry         `json:"releases"`
	Changes     []object.ReleaseChange `json:"changes,omitempty"`
}

// History lists the revisions of a set, or of one release, as text or json.
func History(w io.Writer, revisions []executor.Revision, ofRelease bool, format string) error {
	if format == "json" {
		entries := make([]revisionEntry, len(revisions))
		for i, r := range revisions {
			entries[i] = revisionEntry{r.Number, r.SetRevision, r.Time.UTC(), string(r.Outcome), r.User, r.Message, r.Commit, r.RollbackTo, r.Stored,
				releaseEntries(r.Releases), r.Changes}
		}
		return writeDocument(w, entries)
	}
	if len(revisions) == 0 {
		_, err := fmt.Fprintln(w, "The set has no history yet, or a delete has dropped it. A history begins at its next apply.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "REVISION\tTIME\tOUTCOME\tUSER\t"+map[bool]string{true: "CHART\t"}[ofRelease]+"DESCRIPTION")
	for _, r := range revisions {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t", r.Number, r.Time.UTC().Format(time.RFC3339), plain.Line(string(r.Outcome)), plain.Line(cmp.Or(r.User, "unknown")))
		if ofRelease {
			fmt.Fprint(table, chartOf(r.Releases[0]), "\t")
		}
		if ofRelease && r.SetRevision == 0 {
			fmt.Fprintln(table, "by Helm")
			continue
		}
		fmt.Fprintln(table, plain.Line(describeRevision(r)))
		for _, c := range r.Changes {
			line := describeChange(c)
			if i := slices.IndexFunc(r.Releases, func(release run.Release) bool { return releaseName(release) == c.Release }); i >= 0 &&
				r.Releases[i].Outcome != run.EndingSucceeded {
				line += ", " + string(r.Releases[i].Outcome)
			}
			fmt.Fprintf(table, "\t\t\t\t  %s\n", plain.Line(line))
		}
	}
	return table.Flush()
}

func describeRevision(r executor.Revision) string {
	var parts []string
	if r.RollbackTo > 0 {
		parts = append(parts, fmt.Sprint("rollback to ", r.RollbackTo))
	}
	if r.Message != "" {
		parts = append(parts, r.Message)
	}
	if r.Commit != "" {
		hash, dirty, _ := strings.Cut(r.Commit, "-")
		parts = append(parts, strings.TrimSpace("commit "+hash[:min(len(hash), 12)]+" "+dirty))
	}
	if !r.Stored {
		parts = append(parts, "not stored")
	}
	return cmp.Or(strings.Join(parts, "; "), "apply")
}

// RollbackSummary closes the rollback that followed a failed apply, whose own summary is further up.
func RollbackSummary(w io.Writer, failed *executor.Result, info RunInfo) {
	b, p := failed.Rollback, newPage(info.Color)
	info.Verb, info.Command = "rollback", ""
	if b.Result != nil {
		Summary(w, b.Result, info)
	}
	var causes []string
	for _, o := range filter(failed.Outcomes, func(o executor.Outcome) bool { return o.State == executor.Failed }) {
		causes = append(causes, because(name(o.ID), o.Message))
	}
	if b.Err == nil {
		p.heading(yellow, fmt.Sprintf("Rolled back %s, because the apply failed:", RollbackTarget(b)))
	} else {
		p.heading(red, fmt.Sprintf("The rollback %s failed too (%s). The apply had failed:", strings.Replace(RollbackTarget(b), "release", "of release", 1),
			plain.Line(b.Err.Error())))
	}
	shown, hidden := fold(causes, notesShown, info.Verbose)
	for _, cause := range shown {
		p.printf("  %s", cause)
	}
	p.more("  ", hidden)
	fmt.Fprintln(w)
	p.show(w)
}

// RollbackTarget words what an automatic rollback restores, such as "to revision 3".
func RollbackTarget(b *run.Rollback) string {
	switch len(b.Releases) {
	case 0:
		return fmt.Sprint("to revision ", b.Revision)
	case 1:
		return "release " + plain.Line(b.Releases[0])
	}
	return "releases " + plain.Line(strings.Join(b.Releases, ", "))
}
