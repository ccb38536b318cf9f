package executor_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"k8s.io/client-go/rest"

	"kdag.dev/kdag/executor"
	"kdag.dev/kdag/internal/sandbox"
	"kdag.dev/kdag/manifest"
)

// applyFolder applies a folder as a named set, and waits until it is ready.
func applyFolder(ctx context.Context, config *rest.Config, folder string) error {
	cluster, err := executor.Connect(ctx, config)
	if err != nil {
		return err
	}
	defer cluster.Close()

	result, err := cluster.ApplyInputs(ctx, []manifest.Input{{Path: folder}}, executor.Options{Name: "shop"})
	if err != nil {
		return err
	}
	fmt.Println(len(result.Outcomes), "objects are ready")
	return nil
}

// A program would get its rest.Config from clientcmd. This one starts a throwaway cluster.
func Example() {
	ctx := context.Background()
	box, err := sandbox.Start(ctx, sandbox.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(applyFolder(ctx, box.Config(), "../examples/shop"), box.Stop()); err != nil {
		log.Fatal(err)
	}
	// Output: 11 objects are ready
}
