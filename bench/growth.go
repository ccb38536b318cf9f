package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
)

// The work of the growth race. Each pair differs tenfold in size.
const (
	fewReleases   = "Plan 15 releases"
	manyReleases  = "Plan 150 releases"
	fewWildcards  = "Plan 1,000 behind a wildcard"
	manyWildcards = "Plan 10,000 behind a wildcard"
	smallPicture  = "SVG of 600, with 20 edges each"
	largePicture  = "SVG of 6,000, with 20 edges each"
	fewSecrets    = "Diff 100 Secrets"
	manySecrets   = "Diff 1,000 Secrets"
	fewForeign    = "Status beside 40 foreign objects"
	manyForeign   = "Status beside 400 foreign objects"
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
		b.fail(entry{c.work, kdag}, b.offline(ctx, b.kdags()[0], c.work, c.file, c.write, c.args...))
	}
	b.afterApplies(ctx, fewSecrets, secrets(100, "old"), nil, secrets(100, "new"), "plan", "--diff")
	b.afterApplies(ctx, manySecrets, secrets(1000, "old"), nil, secrets(1000, "new"), "plan", "--diff")
	b.afterApplies(ctx, fewForeign, smallSet, foreign(40), nil, "status")
	b.afterApplies(ctx, manyForeign, smallSet, foreign(400), nil, "status")
}

// afterApplies times a command on a set, once that and others' objects are in place. The last two inputs may be nil.
func (b *bench) afterApplies(ctx context.Context, work string, set, others, input func(*bytes.Buffer), args ...string) {
	with := b.kdags()[0]
	b.fail(entry{work, kdag}, func() error {
		setFile, err := b.generate("set.yaml", set)
		if err != nil {
			return err
		}
		setUp, timed := [][]string{{"apply", "--name", "bench", setFile}}, slices.Concat(args, []string{"--name", "bench"})
		if others != nil {
			file, err := b.generate("others.yaml", others)
			setUp = append(setUp, []string{"apply", file})
			if err != nil {
				return err
			}
		}
		if input != nil {
			file, err := b.generate("input.yaml", input)
			timed = append(timed, file)
			if err != nil {
				return err
			}
		}
		return b.onTrack(ctx, setFile, func(t *track) error {
			for _, args := range setUp {
				if _, err := t.run(ctx, with.path, args...); err != nil {
					return err
				}
			}
			s, err := t.untilExit(ctx, t.command(with, timed))
			if err == nil {
				b.record(entry{work, kdag}, s)
			}
			return err
		})
	}())
}

func releases(count int) func(*bytes.Buffer) {
	chart, _ := filepath.Abs("examples/charts/notes") // a failure shows when it is read
	return func(out *bytes.Buffer) {
		out.WriteString("releases:\n")
		for i := range count {
			fmt.Fprintf(out, "- {name: r%d, namespace: n%d, chart: %q}\n", i, i, chart)
		}
	}
}

func wildcards(count int) func(*bytes.Buffer) {
	return func(out *bytes.Buffer) {
		for i := range count / 2 {
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a%d}}\n", i)
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b%d, annotations: {kdag.dev/after: 'configmap/a*'}}}\n", i)
		}
	}
}

// dense makes each object wait for 20 earlier ones, picked at random.
func dense(count int) func(*bytes.Buffer) {
	return func(out *bytes.Buffer) {
		random := rand.New(rand.NewPCG(1, 1))
		out.WriteString("{apiVersion: v1, kind: ConfigMap, metadata: {name: c0}}\n")
		for i := 1; i < count; i++ {
			targets := make([]string, 20)
			for k := range targets {
				targets[k] = fmt.Sprint("configmap/c", random.IntN(i))
			}
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d, annotations: {kdag.dev/after: %q}}}\n", i, strings.Join(targets, ","))
		}
	}
}

func secrets(count int, version string) func(*bytes.Buffer) {
	return func(out *bytes.Buffer) {
		for i := range count {
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: Secret, metadata: {name: s%d}, "+
				"stringData: {password: %s-password-%[1]d-of-many, token: %[2]s-token-%[1]d-of-many}}\n", i, version)
		}
	}
}

func smallSet(out *bytes.Buffer) {
	for i := range 6 {
		namespace := namespaceDocument(fmt.Sprint("team-", i))
		fmt.Fprintf(out, "---\n%s---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: team-%d}}\n", namespace, i)
	}
}

// foreign makes ConfigMaps with large metadata, as client-side kubectl apply leaves, in a namespace that the set does not use.
func foreign(count int) func(*bytes.Buffer) {
	return func(out *bytes.Buffer) {
		out.WriteString(namespaceDocument("other"))
		for i := range count {
			filler := strings.Repeat("x", 100_000)
			fmt.Fprintf(out, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: f%d, namespace: other, annotations: {example.com/copy: %s}}}\n", i, filler)
		}
	}
}
