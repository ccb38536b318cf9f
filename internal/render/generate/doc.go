// Package generate keeps the values that a chart generates, such as passwords and certificates. It does no I/O.
//
// Every template function whose result is not determined by its arguments is wrapped, so that a
// render can be told what each call returns. All that a chart derives from a result then stays
// consistent with it, because the chart's own templates derive it.
//
// The order of calls changes between chart versions, so a call is identified by where its result ends up:
//
//  1. The chart is rendered twice, with different results for every call. Each field that differs
//     is split into a pattern of fixed text and the results of calls.
//  2. The pattern is matched with the same field of the live Secret, or of the stored render.
//     That gives the result which each call must have.
//  3. The chart is rendered with those results.
//
// A result that cannot be traced into a field, or that the template cannot take, is copied into the rendered field instead.
package generate
