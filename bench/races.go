package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"slices"
	"strconv"
)

// The work that is timed, as the tables name it.
const (
	install      = "Install"
	reapply      = "Second apply"
	remove       = "Delete"
	plainObjects = "4,000 plain objects"
	planSmall    = "Plan 10,000"
	planLarge    = "Plan 100,000"
	planWaves    = "Plan 10,000 in two waves"
	unevenChains = "Uneven chains"
)

var works = []string{platformInstall, platformSync, platformApply, platformRelease, platformDiff, platformChange, platformDelete,
	install, reapply, remove, plainObjects, renderElastisys, largeIndex, hookAlone, hookAmongMany,
	planSmall, planLarge, planWaves, fewReleases, manyReleases, fewWildcards, manyWildcards,
	smallPicture, largePicture, fewSecrets, manySecrets, fewForeign, manyForeign,
	fewHistories, manyHistories, fewOwners, manyOwners, fewKustomizations, manyKustomizations, unevenChains}

// A leg is one timed command of a race.
type leg struct {
	work string
	args []string
	// untilUp times it until every workload is up, and not only until the tool exits.
	untilUp bool
	// instead is another tool for this one command, or nil.
	instead *tool
}

// runLegs times commands in turn, on a sandbox of their own. The first that fails ends them.
func (b *bench) runLegs(ctx context.Context, input string, with tool, legs []leg) {
	current := entry{legs[0].work, with.name}
	err := b.onTrack(ctx, input, func(t *track) error {
		for _, l := range legs {
			with := *cmp.Or(l.instead, &with)
			current = entry{l.work, with.name}
			measure := t.untilExit
			if l.untilUp {
				measure = t.untilUp
			}
			s, err := measure(ctx, t.command(with, l.args))
			if err != nil {
				return err
			}
			b.record(current, s)
		}
		return nil
	})
	b.fail(current, err)
}

// raceLifecycle gives each tool a sandbox in which to install, apply again and delete.
func (b *bench) raceLifecycle(ctx context.Context) {
	for _, with := range b.tools {
		legs := []leg{{work: install, args: with.apply, untilUp: true}}
		if !b.installOnly {
			legs = append(legs, leg{work: reapply, args: with.apply}, leg{work: remove, args: with.delete})
		}
		b.runLegs(ctx, b.input, with, legs)
	}
	if deleting := remove; slices.Contains(b.toolNames, bare) {
		if b.installOnly {
			deleting = ""
		}
		b.measureBounds(ctx, b.input, install, deleting, true)
	}
}

func (b *bench) racePlain(ctx context.Context) {
	input, err := b.generate("plain.yaml", writePlain)
	if err != nil {
		b.fail(entry{plainObjects, kdag}, err)
		return
	}
	for _, with := range b.kdags() {
		b.runLegs(ctx, input, with, []leg{{work: plainObjects, args: []string{"apply", "--parallel", strconv.Itoa(bareWidth), input}}})
	}
	b.measureBounds(ctx, input, plainObjects, "", false)
}

func (b *bench) raceChains(ctx context.Context) {
	for _, with := range b.kdags() {
		b.runLegs(ctx, b.chains, with, []leg{{work: unevenChains, args: []string{"apply", b.chains}}})
	}
}

func (b *bench) racePlan(ctx context.Context) {
	for _, with := range b.kdags() {
		b.offline(ctx, with, planSmall, "mix.yaml", mix{objects: 10_000}.write, planOffline...)
		b.offline(ctx, with, planLarge, "mix.yaml", mix{objects: 100_000}.write, planOffline...)
	}
}

func (b *bench) raceWaves(ctx context.Context) {
	for _, with := range b.kdags() {
		b.offline(ctx, with, planWaves, "mix.yaml", mix{objects: 10_000, waves: true}.write, "plan", "--offline", "-o", "json")
	}
}

var planOffline = []string{"plan", "--offline"}

// offline times a command on a generated input, with no cluster.
func (b *bench) offline(ctx context.Context, with tool, work, file string, write func(*bytes.Buffer), args ...string) {
	input, err := b.generate(file, write)
	if b.fail(entry{work, with.name}, err); err == nil {
		b.timeOffline(ctx, work, with, nil, append(slices.Clip(args), input)...)
	}
}

// timeOffline times a command that gets no cluster.
func (b *bench) timeOffline(ctx context.Context, work string, with tool, env []string, args ...string) {
	ctx, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	offline, err := b.newShell("")
	var u usage
	if offline.env = env; err == nil {
		u, err = offline.run(ctx, with.path, args...)
	}
	s := sampleOf(u)
	if err == nil && work == planWaves {
		s.edges, err = countEdges(offline.stdout())
	}
	if b.fail(entry{work, with.name}, err); err == nil {
		b.record(entry{work, with.name}, s)
	}
}

func countEdges(path string) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var plan struct{ Edges []struct{} }
	err = json.Unmarshal(text, &plan)
	return len(plan.Edges), err
}
