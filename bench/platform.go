package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// The work of the platform race.
const (
	platformInstall = "Platform: install"
	platformSync    = "Platform: second sync"
	platformApply   = "Platform: second apply"
	platformRelease = "Platform: one release, no new pod"
	platformDiff    = "Platform: diff of one value"
	platformChange  = "Platform: one value"
	platformDelete  = "Platform: delete"
)

// The values that change are of the release redis. The first change is to a Service, and the second adds a pod.
const (
	valuesBefore  = "replicaCount: 1"
	valuesNoPod   = "replicaCount: 1, service: {annotations: {bench: changed}}"
	valuesWithPod = "replicaCount: 2, service: {annotations: {bench: changed}}"
)

// racePlatform times each leg to the tool's exit. Both tools wait for readiness.
func (b *bench) racePlatform(ctx context.Context) {
	noPod, noPodErr := b.platformWith(valuesNoPod)
	withPod, err := b.platformWith(valuesWithPod)
	if err := errors.Join(noPodErr, err); err != nil {
		b.fail(entry{platformInstall, kdag}, err)
		return
	}
	named := func(work, command string, args ...string) leg {
		return leg{work: work, args: append([]string{command, "--name", "bench"}, args...)}
	}
	if slices.Contains(b.toolNames, kdag) {
		for _, with := range b.kdags() {
			b.runLegs(ctx, b.platform, with, []leg{
				named(platformInstall, "apply", b.platform),
				named(platformApply, "apply", b.platform),
				named(platformRelease, "apply", noPod, "-l", "name=redis"),
				named(platformDiff, "plan", withPod, "--diff"),
				named(platformChange, "apply", withPod),
				named(platformDelete, "delete", "--yes"),
			})
		}
	}
	if slices.Contains(b.toolNames, bare) {
		b.measureBounds(ctx, b.platform, platformInstall, platformDelete, false)
	}
	if slices.Contains(b.toolNames, helmfile) && b.onPath(helmfile) {
		b.runLegs(ctx, b.platform, tool{name: helmfile, path: helmfile}, b.helmfileLegs(ctx, withPod))
	}
}

func (b *bench) helmfileLegs(ctx context.Context, withPod string) []leg {
	with := func(work, file string, args ...string) leg {
		return leg{work: work, args: slices.Concat([]string{"-f", file}, args, []string{"--skip-deps"})}
	}
	upgrade := leg{work: platformRelease, instead: &tool{name: helm, path: helm}, args: []string{"upgrade", "redis",
		filepath.Join(filepath.Dir(b.platform), "charts", "redis"), "--namespace", "shop", "--wait",
		"--set", "replica.replicaCount=1,replica.service.annotations.bench=changed"}}
	legs := []leg{with(platformInstall, b.platform, "sync"), with(platformSync, b.platform, "sync")}
	if exec.CommandContext(ctx, helm, "diff", "version").Run() == nil {
		legs = append(legs, with(platformApply, b.platform, "apply", "--suppress-diff"), upgrade, with(platformDiff, withPod, "diff"),
			with(platformChange, withPod, "apply", "--suppress-diff"))
	} else {
		b.note("HELM_PLUGINS has no helm-diff, so helmfile diff and apply were left out.")
		legs = append(legs, upgrade)
	}
	return append(legs, with(platformDelete, b.platform, "destroy"))
}

// platformWith writes a copy of the helmfile with other values for one release, beside links to all that it names.
func (b *bench) platformWith(values string) (string, error) {
	text, err := os.ReadFile(b.platform)
	if err != nil {
		return "", err
	}
	if !bytes.Contains(text, []byte(valuesBefore)) {
		return "", fmt.Errorf("%s has no %q to change", b.platform, valuesBefore)
	}
	source, err := filepath.Abs(filepath.Dir(b.platform))
	if err != nil {
		return "", err
	}
	folder, err := os.MkdirTemp(b.dir, "platform-")
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(source)
	for _, e := range entries {
		if e.IsDir() {
			err = errors.Join(err, os.Symlink(filepath.Join(source, e.Name()), filepath.Join(folder, e.Name())))
		}
	}
	path := filepath.Join(folder, "helmfile.yaml")
	return path, errors.Join(err, os.WriteFile(path, bytes.Replace(text, []byte(valuesBefore), []byte(values), 1), 0o600))
}
