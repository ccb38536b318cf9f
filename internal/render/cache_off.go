//go:build nocache

package render

// With the tag nocache every release is rendered on every run. The tests must give the same results.
func init() { useCache = false }
