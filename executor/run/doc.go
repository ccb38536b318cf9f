// Package run holds the plain data of a run: its [Options], its [Event] stream, its [Result],
// and what a named set reports of itself.
//
// Package executor has aliases for the common names, so a program seldom imports this one.
package run
