package repository

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/gobwas/glob"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/odhsim/odhsim/internal/manifest"
)

// maxApplications is how many one ApplicationSet may generate.
const maxApplications = 10_000

// parameters are what a generator gives the template for one Application.
type parameters = map[string]any

// A generation is the working out of one ApplicationSet.
type generation struct {
	tree       *tree
	goTemplate bool
}

// generate returns an ApplicationSet's Applications. With an error, it returns those that it could work out.
func (t *tree) generate(set manifest.Object) ([]application, error) {
	g := generation{tree: t, goTemplate: valueAt(set.Object, "spec", "goTemplate") == true}
	var applications []application
	var failures []error
	for _, generator := range listAt(set.Object, "spec", "generators") {
		all, err := g.parametersOf(generator)
		failures = append(failures, err)
		for _, given := range all {
			filled, err := g.fill(valueAt(set.Object, "spec", "template"), given)
			if err != nil {
				return applications, err
			}
			generated := application{name: textAt(filled, "metadata", "name"), spec: fieldsAt(filled, "spec"), written: set}
			applications = append(applications, generated)
		}
	}
	if valueAt(set.Object, "spec", "templatePatch") != nil {
		return nil, errors.New("it has a templatePatch")
	}
	return applications, errors.Join(failures...)
}

func (g generation) parametersOf(generator any) ([]parameters, error) {
	if valueAt(generator, "selector") != nil {
		return nil, errors.New("a generator has a selector")
	}
	switch {
	case valueAt(generator, "list") != nil:
		var all []parameters
		for _, element := range listAt(generator, "list", "elements") {
			all = append(all, fieldsAt(element))
		}
		return all, nil
	case valueAt(generator, "git") != nil:
		return g.fromGit(fieldsAt(generator, "git"))
	case valueAt(generator, "clusters") != nil:
		// The clusters are Secrets of Argo CD's. One stands for all, since they get the same unless a path holds their name.
		return []parameters{{"name": "in-cluster", "server": inCluster, "values": valueAt(generator, "clusters", "values")}}, nil
	case len(listAt(generator, "matrix", "generators")) == 2:
		return g.fromMatrix(listAt(generator, "matrix", "generators"))
	}
	return nil, fmt.Errorf("its %s generator cannot be read offline", strings.Join(slices.Sorted(maps.Keys(fieldsAt(generator))), ", "))
}

func (g generation) fromMatrix(pair []any) ([]parameters, error) {
	outer, err := g.parametersOf(pair[0])
	if err != nil {
		return nil, err
	}
	var all []parameters
	for _, first := range outer {
		// The second generator may use the parameters of the first.
		generator, err := g.fill(pair[1], first)
		if err != nil {
			return nil, err
		}
		inner, err := g.parametersOf(generator)
		if err != nil {
			return nil, err
		}
		for _, second := range inner {
			all = append(all, loader.MergeMaps(second, first))
		}
		if len(all) > maxApplications {
			return nil, fmt.Errorf("it makes more than the limit of %d Applications", maxApplications)
		}
	}
	return all, nil
}

func (g generation) fromGit(git map[string]any) ([]parameters, error) {
	var all []parameters
	err := fs.WalkDir(os.DirFS(g.tree.root), ".", func(name string, entry fs.DirEntry, unreadable error) error {
		switch {
		case unreadable != nil:
			// A folder that cannot be read must not hide the others.
			return fs.SkipDir
		case name == ".":
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() && selects(listAt(git, "directories"), name, '/'):
			all = append(all, g.pathParameters(git, name, ""))
		case !entry.IsDir() && selects(listAt(git, "files"), name):
			for _, content := range g.contentsOf(name) {
				all = append(all, loader.MergeMaps(content, g.pathParameters(git, path.Dir(name), entry.Name())))
			}
		}
		return nil
	})
	return all, err
}

// selects reports whether one of a Git generator's paths matches a name, and none excludes it. A * does not match a separator.
func selects(entries []any, name string, separators ...rune) bool {
	selected := false
	for _, entry := range entries {
		compiled, err := glob.Compile(strings.TrimPrefix(textAt(entry, "path"), "./"), separators...)
		if err != nil || !compiled.Match(name) {
			continue
		}
		if valueAt(entry, "exclude") == true {
			return false
		}
		selected = true
	}
	return selected
}

// contentsOf returns the mappings in a file that holds one, or a list of them.
func (g generation) contentsOf(name string) []parameters {
	f := g.tree.file(g.tree.shown(filepath.Join(g.tree.root, name)))
	var all []parameters
	for _, obj := range f.objects {
		all = append(all, obj.Object)
	}
	for _, document := range f.others {
		value, _ := document.Value()
		for _, item := range append(listAt(value), value) {
			if fieldsAt(item) != nil {
				all = append(all, fieldsAt(item))
			}
		}
	}
	return all
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

func (g generation) pathParameters(git map[string]any, folder, filename string) parameters {
	about := parameters{
		"path":               folder,
		"basename":           path.Base(folder),
		"basenameNormalized": notInName.ReplaceAllString(strings.ToLower(path.Base(folder)), "-"),
		"filename":           filename,
		"segments":           strings.Split(folder, "/"),
	}
	given := parameters{"path": about}
	if !g.goTemplate {
		given = parameters{"path": folder}
		for key, value := range about {
			given["path."+key] = value
		}
		for i, segment := range strings.Split(folder, "/") {
			given["path["+strconv.Itoa(i)+"]"] = segment
		}
	}
	// What cannot be filled in is left out, and the template then fails if it needs it.
	given["values"], _ = g.fill(git["values"], given)
	return given
}

// fill returns a copy of decoded YAML, with the parameters put into each text.
func (g generation) fill(value any, given parameters) (any, error) {
	var err error
	switch typed := value.(type) {
	case string:
		return g.fillText(typed, given)
	case []any:
		filled := make([]any, len(typed))
		for i, item := range typed {
			filled[i], err = g.fill(item, given)
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	case map[string]any:
		filled := map[string]any{}
		for key, item := range typed {
			filled[key], err = g.fill(item, given)
			if err != nil {
				return nil, err
			}
		}
		return filled, nil
	}
	return value, nil
}

var simpleParameter = regexp.MustCompile(`\{\{[^{}]*\}\}`)

// templateFunctions are Argo CD's, without those that read the environment or ask the network.
var templateFunctions = sprig.HermeticTxtFuncMap()

func (g generation) fillText(text string, given parameters) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if !g.goTemplate {
		return simpleParameter.ReplaceAllStringFunc(text, func(mark string) string { return simpleValue(mark, given) }), nil
	}
	normalize := func(name string) string { return notInName.ReplaceAllString(strings.ToLower(name), "-") }
	parsed, err := template.New("text").Funcs(templateFunctions).Funcs(template.FuncMap{"normalize": normalize}).Parse(text)
	if err != nil {
		return "", err
	}
	var filled strings.Builder
	err = parsed.Execute(&filled, given)
	return filled.String(), err
}

// simpleValue leaves a mark that names no parameter as it is, as Argo CD does.
func simpleValue(mark string, given parameters) string {
	name := strings.Trim(mark, "{} ")
	value := given[name]
	if value == nil {
		value = valueAt(given, strings.Split(name, ".")...)
	}
	if value == nil {
		return mark
	}
	return fmt.Sprint(value)
}
