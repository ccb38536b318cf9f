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
)

type revisionEntry struct {
	Revision   int            `json:"revision"`
	Time       time.Time      `json:"time"`
	Outcome    string         `json:"outcome"`
	User       string         `json:"user"`
	Message    string         `json:"message"`
	Commit     string         `json:"commit,omitempty"`
	RollbackTo int            `json:"rollbackTo,omitempty"`
	Stored     bool           `json:"stored"`
	Releases   []releaseEntry `json:"releases"`
}

type releaseEntry struct {
	Name       string     `json:"name"`
	Namespace  string     `json:"namespace"`
	Chart      string     `json:"chart"`
	Version    string     `json:"version"`
	AppVersion string     `json:"appVersion"`
	Outcome    run.Ending `json:"outcome"`
}

// History lists a set's revisions, as text or json.
func History(w io.Writer, revisions []executor.Revision, format string) error {
	if format == "json" {
		entries := make([]revisionEntry, len(revisions))
		for i, r := range revisions {
			entries[i] = revisionEntry{r.Number, r.Time.UTC(), string(r.Outcome), r.User, r.Message, r.Commit, r.RollbackTo, r.Stored, []releaseEntry{}}
			for _, release := range r.Releases {
				entries[i].Releases = append(entries[i].Releases, releaseEntry(release))
			}
		}
		return writeDocument(w, entries)
	}
	if len(revisions) == 0 {
		_, err := fmt.Fprintln(w, "The set has no history yet, or a delete has dropped it. It begins at its next apply.")
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "REVISION\tTIME\tOUTCOME\tUSER\tDESCRIPTION")
	var before []run.Release
	for _, r := range revisions {
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\n",
			r.Number, r.Time.UTC().Format(time.RFC3339), plain.Line(string(r.Outcome)), plain.Line(cmp.Or(r.User, "unknown")), plain.Line(describeRevision(r)))
		// A platform has many releases, so after the first revision only those that moved are listed.
		for _, release := range r.Releases {
			if len(r.Releases) <= releasesShown || !slices.Contains(before, release) {
				fmt.Fprintf(table, "\t\t\t\t  %s\n", plain.Line(describeRelease(release)))
			}
		}
		before = r.Releases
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

func describeRelease(r run.Release) string {
	text := strings.TrimSpace(fmt.Sprintf("%s: %s %s", strings.TrimPrefix(r.Namespace+"/"+r.Name, "/"), r.Chart, r.Version))
	if r.Outcome != "succeeded" {
		text += ", " + string(r.Outcome)
	}
	return text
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
		p.heading(yellow, fmt.Sprintf("Rolled back to revision %d, because the apply failed:", b.Revision))
	} else {
		p.heading(red, fmt.Sprintf("The rollback to revision %d failed too (%s). The apply had failed:", b.Revision, plain.Line(b.Err.Error())))
	}
	shown, hidden := fold(causes, notesShown, info.Verbose)
	for _, cause := range shown {
		p.printf("  %s", cause)
	}
	p.more("  ", hidden)
	fmt.Fprintln(w)
	p.show(w)
}
