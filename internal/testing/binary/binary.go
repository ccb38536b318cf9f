// Package binary builds the kdag that the end-to-end tests run.
package binary

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/gofrs/flock"

	// With this import, a change to kdag clears the cached result of a test that only runs the binary.
	_ "kdag.dev/kdag/internal/app/cli"
)

// ServiceAccountFolder is where the binary looks for a pod's credentials, relative to its working directory.
const ServiceAccountFolder = "serviceaccount"

// lockFile is set at start-up, because a test may change TMPDIR.
var lockFile = filepath.Join(os.TempDir(), fmt.Sprintf("kdag-test-build-%d.lock", os.Getuid()))

// Build writes kdag into a folder and returns its path. timings is "short" or "real"; see package timing.
// The binary has the race detector if the test has it.
func Build(folder, timings string) (string, error) {
	// go run keeps what it links in the build cache. With this lock, one test package links kdag and the others copy it.
	lock := flock.New(lockFile)
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close() //nolint:errcheck // the lock also ends with the process
	info, _ := debug.ReadBuildInfo()
	race := info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	link := "-X kdag.dev/kdag/internal/model/timing.profile=" + timings + " -X kdag.dev/kdag/internal/app/cli.serviceAccountFolder=" + ServiceAccountFolder
	path := filepath.Join(folder, "kdag")
	build := exec.Command("go", "run", fmt.Sprint("-race=", race), "-ldflags", link, "-exec", "cp", "kdag.dev/kdag/cmd/kdag", path)
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build kdag: %w\n%s", err, out)
	}
	return path, nil
}
