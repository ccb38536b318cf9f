package client

import (
	"cmp"

	"golang.org/x/sync/errgroup"
)

// atOnce is more than any sensible bound on requests in flight, which is the real limit.
const atOnce = 256

// InParallel calls do for all items at once, and returns when every call has.
func InParallel[T any](items []T, do func(int, T)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() error { do(i, item); return nil })
	}
	_ = group.Wait() // nothing returns an error
}

// TryInParallel is InParallel, and returns the error of the first item that has one.
func TryInParallel[T any](items []T, do func(T) error) error {
	errs := make([]error, len(items))
	InParallel(items, func(i int, item T) { errs[i] = do(item) })
	return cmp.Or(errs...)
}
