package manual_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"kdag.dev/kdag/internal/testing/binary"
)

// kdag is the path of a binary that was built for this run.
var kdag string

func TestMain(m *testing.M) {
	if err := withKdag(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withKdag(run func()) (err error) {
	dir, err := os.MkdirTemp("", "kdag-manual-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if kdag, err = binary.Build(dir, "short"); err != nil {
		return err
	}
	run()
	return nil
}
