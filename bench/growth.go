package main

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
)

// The work of the growth race. Each pair differs tenfold in size.
const (
	fewReleases        = "Plan 15 releases"
	manyReleases       = "Plan 150 releases"
	fewWildcards       = "Plan 1,000 behind a wildcard"
	manyWildcards      = "Plan 10,000 behind a wildcard"
	smallPicture       = "SVG of 600, with 20 edges each"
	largePicture       = "SVG of 6,000, with 20 edges each"
	fewSecrets         = "Diff 100 Secrets"
	manySecrets        = "Diff 1,000 Secrets"
	fewForeign         = "Status beside 40 foreign objects"
	manyForeign        = "Status beside 400 foreign objects"
	fewHistories       = "Upgrade 15 releases with passwords"
	manyHistories      = "Upgrade 150 releases with passwords"
	fewOwners          = "Upgrade 10 owners of workloads"
	manyOwners         = "Upgrade 100 owners of workloads"
	fewKustomizations  = "Check 30 Flux Kustomizations"
	manyKustomizations = "Check 300 Flux Kustomizations"
	hookAlone          = "A cluster-scoped hook"
	hookAmongMany      = "A cluster-scoped hook beside 50,000 objects"
)

// raceGrowth runs inputs whose shape tempts a tool to pair each object with every other, at two sizes.
func (b *bench) raceGrowth(ctx context.Context) {
	for _, c := range []struct {
		work, file string
		write      func(*bytes.Buffer)
		args       []string
	}{
		{fewReleases, "helmfile.yaml", releases(15), planOffline}, {manyReleases, "helmfile.yaml", releases(150), planOffline},
		{fewWildcards, "wildcard.yaml", wildcards(1000), planOffline}, {manyWildcards, "wildcard.yaml", wildcards(10_000), planOffline},
		{smallPicture, "dense.yaml", dense(600), []string{"graph", "-o", "svg"}}, {largePicture, "dense.yaml", dense(6000), []string{"graph", "-o", "svg"}},
	} {
		b.offline(ctx, b.kdags()[0], c.work, c.file, c.write, c.args...)
	}
	for work, count := range map[string]int{fewKustomizations: 30, manyKustomizations: 300} {
		folder, err := b.fluxRepository(count)
		if b.fail(entry{work, kdag}, err); err == nil {
			b.timeOffline(ctx, work, b.kdags()[0], nil, "check", "--flux", filepath.Join(folder, "cluster"), "--flux-source", "flux-system="+folder)
		}
	}
	type inputs = []func(*bytes.Buffer)
	b.afterApplies(ctx, fewSecrets, inputs{secrets(100, "old")}, nil, secrets(100, "new"), "plan", "--diff")
	b.afterApplies(ctx, manySecrets, inputs{secrets(1000, "old")}, nil, secrets(1000, "new"), "plan", "--diff")
	b.afterApplies(ctx, fewForeign, inputs{smallSet}, foreign(40, 100_000), nil, "status")
	b.afterApplies(ctx, manyForeign, inputs{smallSet}, foreign(400, 100_000), nil, "status")
	b.afterApplies(ctx, fewOwners, inputs{owners(10, "v1")}, nil, owners(10, "v2"), "apply")
	b.afterApplies(ctx, manyOwners, inputs{owners(100, "v1")}, nil, owners(100, "v2"), "apply")
	for work, count := range map[string]int{fewHistories: 15, manyHistories: 150} {
		b.afterApplies(ctx, work, inputs{passwords(count, 1), passwords(count, 2), passwords(count, 3)}, nil, passwords(count, 4), "apply")
	}
}

// raceHook applies a hook that is cluster-scoped, and is deleted once it has run.
func (b *bench) raceHook(ctx context.Context) {
	hook := func(out *bytes.Buffer) {
		smallSet(out)
		out.WriteString("---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: hook,\n" +
			"  annotations: {helm.sh/hook: 'pre-install,pre-upgrade', helm.sh/hook-delete-policy: hook-succeeded}}}\n")
	}
	b.afterApplies(ctx, hookAlone, nil, nil, hook, "apply")
	b.afterApplies(ctx, hookAmongMany, nil, foreign(50_000, 1), hook, "apply")
}

// afterApplies times a command on a set, once its revisions and others' objects are in place. Each input may be nil.
func (b *bench) afterApplies(ctx context.Context, work string, revisions []func(*bytes.Buffer), others, input func(*bytes.Buffer), args ...string) {
	with := b.kdags()[0]
	withFile := func(write func(*bytes.Buffer), args ...string) ([]string, error) {
		if write == nil {
			return args, nil
		}
		file, err := b.generate("input.yaml", write)
		return append(slices.Clip(args), file), err
	}
	b.fail(entry{work, kdag}, b.onTrack(ctx, "", func(t *track) error {
		prepare := func(write func(*bytes.Buffer), args ...string) error {
			args, err := withFile(write, args...)
			if err == nil && write != nil {
				_, err = t.run(ctx, with.path, args...)
			}
			return err
		}
		for _, revision := range revisions {
			if err := prepare(revision, "apply", "--name", "bench"); err != nil {
				return err
			}
		}
		if err := prepare(others, "apply", "--parallel", "64"); err != nil {
			return err
		}
		timed, err := withFile(input, slices.Concat(args, []string{"--name", "bench"})...)
		if err != nil {
			return err
		}
		s, err := t.untilExit(ctx, t.command(with, timed))
		if err == nil {
			b.record(entry{work, kdag}, s)
		}
		return err
	}))
}
