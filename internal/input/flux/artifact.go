package flux

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"sigs.k8s.io/yaml"

	"kdag.dev/kdag/internal/input/chart"
	"kdag.dev/kdag/internal/input/fetch"
	"kdag.dev/kdag/object"
)

const externalArtifact = "ExternalArtifact"

type generatorSpec struct {
	Sources   []aliasedSource
	Artifacts []artifactSpec
}

type aliasedSource struct {
	reference
	Alias string
}

type artifactSpec struct {
	Name string
	Copy []copySpec
}

// A copySpec copies as cp -r does. From is @ALIAS/PATH, which may be a pattern, and To is @artifact/PATH.
type copySpec struct {
	From, To, Strategy string
	Exclude            []string
}

// generatorOf finds the ArtifactGenerator that makes an ExternalArtifact. The results are nil if there is none.
func (x *expansion) generatorOf(id object.ID) (*generatorSpec, *artifactSpec, *object.Object) {
	if id.Kind != externalArtifact {
		return nil, nil, nil
	}
	for _, o := range x.objects {
		var spec generatorSpec
		if o.GetKind() == "ArtifactGenerator" && o.GetNamespace() == id.Namespace && readSpec(x, o, &spec) {
			if i := slices.IndexFunc(spec.Artifacts, func(a artifactSpec) bool { return a.Name == id.Name }); i >= 0 {
				return &spec, &spec.Artifacts[i], o
			}
		}
	}
	return nil, nil, nil
}

func (x *expansion) generateArtifact(ctx context.Context, c *checkout, generator *generatorSpec, artifact *artifactSpec, namespace string) error {
	c.copiedFrom = map[string]string{}
	if err := x.makeFolder(c); err != nil {
		return err
	}
	for _, step := range artifact.Copy {
		alias, pattern, _ := strings.Cut(strings.TrimPrefix(step.From, "@"), "/")
		i := slices.IndexFunc(generator.Sources, func(s aliasedSource) bool { return s.Alias == alias })
		if i < 0 {
			return fmt.Errorf("it has no source with the alias %s", alias)
		}
		source, err := x.open(ctx, generator.Sources[i].sourceFrom(namespace))
		if err == nil {
			err = x.copyFiles(source, c, pattern, step)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", step.From, err)
		}
	}
	return nil
}

func (x *expansion) copyFiles(source, artifact *checkout, pattern string, step copySpec) error {
	if step.Strategy != "" && step.Strategy != "Overwrite" && step.Strategy != "Merge" {
		return errors.New("kdag does not know the strategy " + step.Strategy)
	}
	fixed := pattern
	if i := strings.IndexAny(pattern, "*?[{"); i >= 0 {
		fixed = path.Dir(pattern[:i] + "_")
	}
	start, err := source.path(fixed)
	if err != nil {
		return err
	}
	copied := 0
	err = filepath.WalkDir(start, func(file string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(source.folder, file) // it is below the folder
		switch {
		case err != nil:
			return fetch.WithoutPath(err)
		case entry.IsDir() && entry.Name() == ".git":
			return filepath.SkipDir
		case !entry.Type().IsRegular() || fixed != pattern && !matches(pattern, name):
			return nil
		case slices.ContainsFunc(step.Exclude, func(e string) bool { return matches(e, name) || matches("**/"+e, name) }):
			return nil
		}
		target, err := artifact.path(destination(pattern, fixed != pattern, name, strings.TrimPrefix(step.To, "@artifact")))
		if err != nil {
			return err
		}
		copied++
		artifact.copiedFrom[target] = source.show(object.Source{File: filepath.Clean(file)}).File
		return x.copyFile(file, target, step.Strategy == "Merge")
	})
	if err == nil && copied == 0 {
		return errors.New("no file matches")
	}
	return err
}

// matches lets **/ stand for no folder too.
func matches(pattern, name string) bool {
	compiled, err := glob.Compile(strings.TrimPrefix(pattern, "./"), '/')
	return err == nil && compiled.Match(name) || strings.Contains(pattern, "**/") && matches(strings.Replace(pattern, "**/", "", 1), name)
}

// destination gives the path in the artifact of a file that a copy takes.
func destination(from string, isPattern bool, name, to string) string {
	switch folder, whole := strings.CutSuffix(path.Clean(from), "/**"); {
	case whole:
		return path.Join(to, strings.TrimPrefix(name, folder+"/"))
	case isPattern:
		return path.Join(to, name)
	case folder != name:
		return path.Join(to, strings.TrimPrefix(name, path.Dir(folder)+"/"))
	case to == "" || strings.HasSuffix(to, "/"):
		return path.Join(to, path.Base(name))
	}
	return to
}

func (x *expansion) copyFile(file, target string, merge bool) error {
	data, err := x.Fetcher.ReadFile(file)
	if earlier, missing := os.ReadFile(target); err == nil && missing == nil && merge {
		first, firstErr := chart.ParseValues(&x.Fetcher.Budget, path.Base(target), earlier)
		second, secondErr := chart.ParseValues(&x.Fetcher.Budget, file, data)
		if err = errors.Join(firstErr, secondErr); err == nil {
			data, err = yaml.Marshal(chart.Merge(first, second))
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(target), 0o700), os.WriteFile(target, data, 0o600))
}
