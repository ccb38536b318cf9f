// Package object holds the types that every other package of kdag shares: an
// [Object] with its [ID] and [Source], the Helm [Release] that it may belong to,
// and the [Input] that it was read from. It does no I/O.
//
// Package manifest has an alias for each type, so a program seldom imports this one.
package object
