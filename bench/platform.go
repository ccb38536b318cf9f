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

// A leg is one timed command of the platform race.
type leg struct {
	work string
	args []string
}

// racePlatform times each leg to the tool's exit. Both tools wait for readiness.
func (b *bench) racePlatform(ctx context.Context) {
	changed, err := b.changedPlatform()
	if err != nil {
		b.fail(entry{platformInstall, kdag}, err)
		return
	}
	apply := func(file string) []string { return []string{"apply", "--name", "bench", file} }
	if slices.Contains(b.toolNames, kdag) {
		b.runLegs(ctx, b.kdags()[0], []leg{{platformInstall, apply(b.platform)}, {platformApply, apply(b.platform)}, {platformChange, apply(changed)},
			{platformDelete, []string{"delete", "--name", "bench", "--yes"}}})
	}
	if !slices.Contains(b.toolNames, helmfile) || !b.onPath(helmfile) {
		return
	}
	with := func(file string, args ...string) []string {
		return append([]string{"-f", file}, append(args, "--skip-deps")...)
	}
	legs := []leg{{platformInstall, with(b.platform, "sync")}, {platformSync, with(b.platform, "sync")}}
	if exec.CommandContext(ctx, "helm", "diff", "version").Run() == nil {
		legs = append(legs, leg{platformApply, with(b.platform, "apply", "--suppress-diff")}, leg{platformChange, with(changed, "apply", "--suppress-diff")})
	} else {
		b.note("HELM_PLUGINS has no helm-diff, so helmfile apply was left out.")
	}
	b.runLegs(ctx, tool{name: helmfile, path: helmfile}, append(legs, leg{platformDelete, with(b.platform, "destroy")}))
}

func (b *bench) runLegs(ctx context.Context, with tool, legs []leg) {
	current := entry{legs[0].work, with.name}
	err := b.onTrack(ctx, b.platform, func(t *track) error {
		for _, l := range legs {
			current.work = l.work
			s, err := t.untilExit(ctx, t.command(with, l.args))
			if err != nil {
				return err
			}
			b.record(current, s)
		}
		return nil
	})
	b.fail(current, err)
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
