// Package binaries finds the programs of a Kubernetes control plane, and
// installs them into the user's cache when the machine has none.
package binaries

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	kubectl           = "kubectl"
)

var kubernetesPrograms = []string{apiServer, controllerManager, scheduler, kubectl}

// Set holds the path of each program. Kubectl alone may be empty.
type Set struct {
	Etcd, APIServer, ControllerManager, Scheduler, Kubectl string
	// Minor is the version of the servers.
	Minor Minor
}

// source is somewhere that the programs can be installed from.
type source interface {
	fmt.Stringer
	// fetch puts every program into dir, and may leave anything in scratch.
	fetch(ctx context.Context, minor Minor, dir, scratch string) error
}

// Find returns the programs of a version, or of the nearest that can be installed. Zero
// stands for any. It takes those on PATH if all four servers are there and are of that
// version, and else those in the cache, which it fills on first use and says so on progress.
func Find(ctx context.Context, wanted Minor, progress io.Writer) (set Set, err error) {
	if set, ok := locate(onPath); ok {
		set.Minor, err = minorOf(ctx, set.APIServer)
		if err != nil || wanted == 0 || wanted == set.Minor {
			return set, err
		}
	}
	minor := cmp.Or(wanted, Newest).nearest()
	set, err = cached(ctx, minor, progress)
	set.Minor = minor
	return set, err
}

func cached(ctx context.Context, minor Minor, progress io.Writer) (Set, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return Set{}, fmt.Errorf("no control plane on PATH, and nowhere to install one: %w", err)
	}
	dir := filepath.Join(cache, "kdag", "kubernetes-"+minor.release())
	if set, ok := locate(inDir(dir)); ok {
		return set, nil
	}
	from, err := sourceFor(runtime.GOOS, runtime.GOARCH)
	if err != nil {
		return Set{}, err
	}
	return install(ctx, from, minor, dir, progress)
}

func sourceFor(goos, goarch string) (source, error) {
	if goos == "windows" {
		return nil, fmt.Errorf("there are no Kubernetes servers for %s: run the sandbox under WSL", goos)
	}
	if tool, ok := findConda(); ok {
		return tool, nil
	}
	if goos != "linux" {
		return nil, fmt.Errorf("the Kubernetes project releases no servers for %s: install micromamba, or put %s, %s, %s and %s on PATH",
			goos, etcd, apiServer, controllerManager, scheduler)
	}
	return officialReleases(goarch), nil
}

// install fills dir with one rename, so that a reader needs no lock.
func install(ctx context.Context, from source, minor Minor, dir string, progress io.Writer) (Set, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return Set{}, err
	}
	lock := flock.New(dir + ".lock")
	defer func() { _ = lock.Close() }()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		report(progress, "Waiting for another kdag to install the control plane")
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return Set{}, fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	if set, ok := locate(inDir(dir)); ok {
		return set, nil
	}

	report(progress, fmt.Sprintf("Installing Kubernetes %s from %s into %s (once)", minor.release(), from, dir))
	if err := replace(ctx, from, minor, dir); err != nil {
		return Set{}, fmt.Errorf("install the control plane from %s: %w", from, err)
	}
	set, ok := locate(inDir(dir))
	if !ok {
		return Set{}, fmt.Errorf("the programs in %s cannot be run", dir)
	}
	return set, nil
}

func replace(ctx context.Context, from source, minor Minor, dir string) error {
	scratch := dir + ".partial"
	if err := os.RemoveAll(scratch); err != nil {
		return err
	}
	// Whatever cannot be removed now is removed by the next install.
	defer func() { _ = os.RemoveAll(scratch) }()
	staged := filepath.Join(scratch, "staged")
	if err := os.MkdirAll(staged, 0o755); err != nil {
		return err
	}
	if err := from.fetch(ctx, minor, staged, scratch); err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.Rename(staged, dir)
}

func report(progress io.Writer, line string) {
	if progress != nil {
		_, _ = fmt.Fprintln(progress, line) // A closed terminal must not fail the install.
	}
}

func locate(find func(name string) string) (Set, bool) {
	set := Set{
		Etcd:              find(etcd),
		APIServer:         find(apiServer),
		ControllerManager: find(controllerManager),
		Scheduler:         find(scheduler),
		Kubectl:           find(kubectl),
	}
	return set, set.Etcd != "" && set.APIServer != "" && set.ControllerManager != "" && set.Scheduler != ""
}

func onPath(name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		return ""
	}
	return path
}

func inDir(dir string) func(name string) string {
	return func(name string) string { return onPath(filepath.Join(dir, name)) }
}

func writeProgram(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}
