package chart

import (
	"cmp"
	"context"

	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/internal/input/reader"
	"kdag.dev/kdag/internal/model/unit"
	"kdag.dev/kdag/object"
)

// A Reader reads a lone chart, and starts releases for the readers of formats that name charts.
type Reader struct {
	*reader.Session
	finder *Finder
}

// NewReader returns the Reader of one load.
func NewReader(s *reader.Session) *Reader {
	return &Reader{s, &Finder{Fetcher: s.Fetcher, Warn: func(chart, message string) { s.Warn(object.Source{File: chart}, message) }}}
}

// IsInput reports whether an Input has a Chart, or is a bare path to one.
func IsInput(in object.Input) bool {
	return in.Chart != nil || in.Mode == object.Auto && IsChart(in.Path)
}

// Read is as in [reader.Reader].
func (c *Reader) Read(ctx context.Context, in object.Input) ([]*unit.Unit, bool) {
	if !IsInput(in) {
		return nil, false
	}
	o := cmp.Or(in.Chart, &object.Chart{})
	access := fetch.Access{Username: o.Username, Password: o.Password, CAFile: o.CAFile, CertFile: o.CertFile, KeyFile: o.KeyFile,
		Insecure: o.InsecureSkipTLSVerify}
	r := c.NewRelease(o.Release, o.Namespace, object.Source{File: fetch.ShownURL(in.Path)},
		Reference{Chart: in.Path, Version: o.Version,
			Repository: Repository{URL: o.Repo, Access: access, PlainHTTP: o.PlainHTTP, PassCredentials: o.PassCredentials}})
	r.SkipCRDs, r.SkipSchema = o.SkipCRDs, o.SkipSchemaValidation
	r.AddPostRenderer(PostRenderer{Name: o.PostRenderer, Args: o.PostRendererArgs})
	for _, path := range o.ValuesFiles {
		r.AddValuesFile(ctx, path)
	}
	r.MergeValues(ctx, Settings{JSON: o.SetJSON, Set: o.Set, String: o.SetString, File: o.SetFile, Literal: o.SetLiteral}, object.Source{})
	c.Go(func() { r.Open(ctx) })
	return []*unit.Unit{r.Unit}, true
}
