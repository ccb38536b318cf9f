package runner

import (
	"context"
	"maps"
	"slices"
	"strings"

	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/kube/helmstore"
	"kdag.dev/kdag/internal/kube/setstore"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// checkNeeds refuses a run whose releases need others that are neither in its input nor in the cluster. Helm or another set may have them.
func (r *Runner) checkNeeds(ctx context.Context, request change.Request) error {
	missing := request.NeedsOutside()
	listing, err := helmstore.List(ctx, r.api, slices.Collect(maps.Keys(missing)), false)
	if err != nil {
		return err
	}
	maps.DeleteFunc(missing, func(name string, by *object.Release) bool {
		namespace, _, _ := strings.Cut(name, "/")
		if listing.Unlisted[namespace] != nil {
			r.reporter.Warn(object.ID{}, "%s needs %s, and you may not list the Secrets that show whether it is installed", by, name)
			return true
		}
		return listing.Records[name].LastDeployed() != nil
	})
	if len(missing) == 0 {
		return nil
	}
	// A set that keeps no history writes no records for Helm.
	sets, _ := setstore.List(ctx, r.api, "") // a set that cannot be read shows nothing
	for _, set := range sets {
		if other, err := (setstore.Store{Client: r.api, Name: set.Name}).Load(ctx); err == nil {
			maps.DeleteFunc(missing, func(name string, _ *object.Release) bool {
				return slices.ContainsFunc(other.Releases, func(entry record.Release) bool { return entry.String() == name && entry.Installed })
			})
		}
	}
	return change.MissingNeeds(missing)
}
