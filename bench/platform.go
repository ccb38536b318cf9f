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
	platformChange  = "Platform: one value"
	platformDelete  = "Platform: delete"
)

// The one value that changes is of the release redis.
const valueBefore, valueAfter = "replicaCount: 1", "replicaCount: 2"

// racePlatform times each leg to the tool's exit. Both tools wait for readiness.
func (b *bench) racePlatform(ctx context.Context) {
	changed, err := b.changedPlatform()
	if err != nil {
		b.fail(entry{platformInstall, kdag}, err)
		return
	}
	apply := func(file string) []string { return []string{"apply", "--name", "bench", file} }
	if slices.Contains(b.toolNames, kdag) {
		b.runLegs(ctx, b.platform, b.kdags()[0], []leg{
			{work: platformInstall, args: apply(b.platform)},
			{work: platformApply, args: apply(b.platform)},
			{work: platformChange, args: apply(changed)},
			{work: platformDelete, args: []string{"delete", "--name", "bench", "--yes"}},
		})
	}
	if !slices.Contains(b.toolNames, helmfile) || !b.onPath(helmfile) {
		return
	}
	with := func(work, file string, args ...string) leg {
		return leg{work: work, args: slices.Concat([]string{"-f", file}, args, []string{"--skip-deps"})}
	}
	legs := []leg{with(platformInstall, b.platform, "sync"), with(platformSync, b.platform, "sync")}
	if exec.CommandContext(ctx, "helm", "diff", "version").Run() == nil {
		legs = append(legs, with(platformApply, b.platform, "apply", "--suppress-diff"), with(platformChange, changed, "apply", "--suppress-diff"))
	} else {
		b.note("HELM_PLUGINS has no helm-diff, so helmfile apply was left out.")
	}
	b.runLegs(ctx, b.platform, tool{name: helmfile, path: helmfile}, append(legs, with(platformDelete, b.platform, "destroy")))
}

// changedPlatform writes a copy of the helmfile with one value changed, beside links to all that it names.
func (b *bench) changedPlatform() (string, error) {
	text, err := os.ReadFile(b.platform)
	if err != nil {
		return "", err
	}
	if !bytes.Contains(text, []byte(valueBefore)) {
		return "", fmt.Errorf("%s has no %q to change", b.platform, valueBefore)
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
	return path, errors.Join(err, os.WriteFile(path, bytes.Replace(text, []byte(valueBefore), []byte(valueAfter), 1), 0o600))
}
