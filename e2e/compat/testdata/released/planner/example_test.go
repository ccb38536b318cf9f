package planner_test

import (
	"context"
	"fmt"
	"log"

	"kdag.dev/kdag/manifest"
	"kdag.dev/kdag/planner"
)

func ExampleApply() {
	bundle, err := manifest.Load(context.Background(), []manifest.Input{{Path: "../examples/shop"}}, manifest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	plan, err := planner.Apply(bundle.Objects, planner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, edge := range plan.Edges {
		if edge.From.Kind == "Coupon" {
			fmt.Printf("until %s is %s: %s\n", edge.To.Short(), edge.Until, edge.Reason)
		}
	}
	// Output:
	// until namespace/shop is applied: it lives in this namespace
	// until customresourcedefinition/coupons.shop.example.com is ready: this defines its kind
	// until validatingwebhookconfiguration/coupons is ready: coupons.shop.example.com intercepts it
}
