package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kdag.dev/kdag/executor/run"
	"kdag.dev/kdag/internal/engine/change"
	"kdag.dev/kdag/internal/engine/observe"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/object"
)

// inheritFromHelm lists, as members, what Helm's releases have and the input that adopts them lacks.
func (r *Runner) inheritFromHelm(ctx context.Context, request change.Request) ([]record.Member, error) {
	releases := request.ReleasesToAdopt()
	inherited, errs := make([][]record.Member, len(releases)), make([]error, len(releases))
	client.InParallel(releases, func(i int, release *object.Release) {
		switch summary, content, err := observe.HelmRelease(ctx, r.api, release); {
		case err != nil:
			errs[i] = fmt.Errorf("read Helm's record of release %s: %w", release, err)
		case summary == nil:
		case summary.Busy():
			errs[i] = &run.RefusedError{Reason: fmt.Sprintf("Helm's release %s is %s: let Helm finish, or if it was killed, run helm rollback first",
				release, summary.Status)}
		default:
			inherited[i] = request.Inherited(release, content.Objects(), client.ScopeIn(r.api))
		}
	})
	return slices.Concat(inherited...), cmp.Or(errs...)
}
