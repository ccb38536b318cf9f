//go:build long

package long

func init() { enabled = true }
