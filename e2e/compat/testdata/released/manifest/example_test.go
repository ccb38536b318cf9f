package manifest_test

import (
	"context"
	"fmt"
	"strings"

	"kdag.dev/kdag/manifest"
)

func ExampleLoad() {
	stream := `apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replica: 2
`
	bundle, err := manifest.Load(context.Background(),
		[]manifest.Input{{Path: "-"}},
		manifest.Options{Namespace: "shop", Stdin: strings.NewReader(stream)})

	for _, object := range bundle.Objects {
		fmt.Println(object.ID, "at", object.Source)
	}
	fmt.Println(err)
	// Output:
	// /Namespace/shop at <stdin>:1
	// apps/namespaces/shop/Deployment/web at <stdin>:5
	// <stdin>:9: deployment/web: spec.replica: unknown field; did you mean replicas?
}
