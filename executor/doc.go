// Package executor carries out plans on a cluster.
//
// [Connect] gives a [Cluster]. [Cluster.ApplyInputs] reads manifests, kustomizations, charts
// and helmfiles, renders them for that cluster, plans, and walks the plan: each step starts the
// moment that its edges are met, and a failure holds back only what depends on it. Apply and Delete
// take objects that a program has loaded or built. They all report as they go through
// [Options.OnEvent], and return a [Result], which is plain data. PlanApply and
// PlanDelete show what they would do, and write nothing.
//
// With [Options.Name] the objects are a named set, recorded in the cluster, so
// that a later apply prunes what has left it and a delete needs no files.
// [Cluster.Forget] ends a set, and leaves its objects.
package executor
