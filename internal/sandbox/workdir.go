package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	workDirPrefix = "kdag-sandbox-"
	ownerFile     = "owner.lock"
	// maxTempDir leaves room for a socket's name within the 104 bytes of its path.
	maxTempDir = 60
)

// workDir is a sandbox's temporary directory. Its owner holds a lock in it,
// which the kernel releases however the owner ends.
type workDir struct {
	path string
	lock *flock.Flock
}

func tempDir() string {
	if dir := os.TempDir(); len(dir) <= maxTempDir && filepath.IsAbs(dir) {
		return dir
	}
	return "/tmp"
}

func newWorkDir(parent string) (*workDir, error) {
	sweep(parent)
	path, err := os.MkdirTemp(parent, workDirPrefix)
	if err != nil {
		return nil, err
	}
	// The file gets its name once it is locked, so that no sweep finds it free.
	dir := &workDir{path: path, lock: flock.New(filepath.Join(path, ownerFile+".new"))}
	err = dir.lock.Lock()
	if err == nil {
		err = os.Rename(dir.lock.Path(), filepath.Join(path, ownerFile))
	}
	if err != nil {
		return nil, errors.Join(err, dir.remove())
	}
	return dir, nil
}

func (d *workDir) remove() error {
	return errors.Join(os.RemoveAll(d.path), d.lock.Close())
}

// sweep removes the directories of sandboxes that were killed. It is a
// courtesy, and no failure in it should stop a new sandbox.
func sweep(parent string) {
	entries, err := os.ReadDir(parent)
	if err != nil {
		return
	}
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), workDirPrefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		dir := workDir{path: path, lock: flock.New(filepath.Join(path, ownerFile), flock.SetFlag(os.O_RDWR))}
		if free, err := dir.lock.TryLock(); err == nil && free {
			_ = dir.remove()
		}
	}
}
