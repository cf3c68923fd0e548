package repository

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

const chartFile = "Chart.yaml"

func isChart(folder string) bool { return exists(filepath.Join(folder, chartFile)) }

// An installation is a chart, and what helm install would be given for it.
type installation struct {
	folder                 string
	releaseName, namespace string
	values                 map[string]any
	// doubt is set if these may not be the values that are really used.
	doubt doubt
}

// A rendering is what has become of an installation.
type rendering struct {
	installation
	tree      *tree
	part      part
	fragments []fragment
	// folders holds the folder of each chart that is not below its parent, by the chart's name.
	folders map[string]string
}

// chart renders a chart that is a part of its own.
func (t *tree) chart(wanted installation) *part {
	r := t.render(wanted)
	t.origins.add(r.part.objects, &origin{fragments: r.fragments, doubt: wanted.doubt, searched: !t.isNamed(wanted.folder)})
	return &r.part
}

func (t *tree) render(wanted installation) *rendering {
	r := &rendering{installation: wanted, tree: t, part: part{path: wanted.folder}, folders: map[string]string{}}
	loaded, err := r.load(wanted.folder, nil)
	if err != nil {
		r.fail(err, false)
		return r
	}
	if loaded.Metadata.Type == "library" {
		t.passOver(wanted.folder, reasonLibrary)
		return r
	}
	texts, err := r.execute(loaded)
	if err != nil {
		// A template that does not parse fails with any values.
		r.fail(r.place(err), mentionsPlatform(loaded) && (r.valuesKnown() || strings.HasPrefix(err.Error(), "parse error")))
		return r
	}
	sources := templatesOf(loaded)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if path.Base(name) != "NOTES.txt" {
			r.addRendered(r.fileOf(name), sources[name], texts[name])
		}
	}
	return r
}

func (r *rendering) valuesKnown() bool { return r.doubt.reason == "" && !r.part.partial }

func (r *rendering) fail(err error, certain bool) {
	problem := problemFrom(err, filepath.Join(r.folder, chartFile), topicNotBuilt, errorIf(certain))
	problem.Text = "Helm cannot render the chart: " + problem.Text
	if r.doubt == doubtNoValues {
		problem.Fix = "If it needs values, give them under charts in " + configName
	}
	r.part.problems = append(r.part.problems, problem)
	r.part.partial = true
}

// load adds the dependencies that are elsewhere in the repository, and leaves out those that would be downloaded.
// The chain holds the charts that have led to this one.
func (r *rendering) load(folder string, chain []string) (*chart.Chart, error) {
	if slices.Contains(chain, canonical(folder)) {
		return nil, errors.New("it depends on itself")
	}
	loaded, err := loader.LoadDir(folder)
	if err != nil {
		return nil, err
	}
	var available []*chart.Dependency
	for _, dependency := range loaded.Metadata.Dependencies {
		isBundled := slices.ContainsFunc(loaded.Dependencies(), func(inner *chart.Chart) bool { return inner.Name() == dependency.Name })
		relative, isLocal := strings.CutPrefix(dependency.Repository, "file://")
		switch {
		case isBundled:
		case isLocal:
			r.folders[cmp.Or(dependency.Alias, dependency.Name)] = filepath.Join(folder, relative)
			r.tree.used[canonical(filepath.Join(folder, relative))] = true
			inner, err := r.load(filepath.Join(folder, relative), append(slices.Clone(chain), canonical(folder)))
			if err != nil {
				return nil, fmt.Errorf("dependency %s: %w", dependency.Name, err)
			}
			loaded.AddDependency(inner)
		default:
			r.leaveOut(folder, dependency)
			continue
		}
		available = append(available, dependency)
	}
	loaded.Metadata.Dependencies = available
	return loaded, nil
}

func (r *rendering) leaveOut(folder string, dependency *chart.Dependency) {
	problem := remoteProblem(strings.TrimSuffix(dependency.Repository, "/") + "/" + dependency.Name)
	problem.File = filepath.Join(folder, chartFile)
	problem.Fix = "Run helm dependency build first"
	for _, document := range r.tree.file(problem.File).others {
		problem.Line = document.Line("dependencies")
	}
	r.part.problems = append(r.part.problems, problem)
	r.part.partial = true
}

// execute returns the text of each template, by its name.
func (r *rendering) execute(loaded *chart.Chart) (map[string]string, error) {
	values := loader.MergeMaps(nil, r.values)
	err := chartutil.ProcessDependencies(loaded, values)
	if err != nil {
		return nil, err
	}
	release := common.ReleaseOptions{
		Name:      cmp.Or(r.releaseName, loaded.Name()),
		Namespace: cmp.Or(r.namespace, "default"),
		Revision:  1,
		IsInstall: true,
	}
	// The values are not held to the chart's schema, since Helm would download what that refers to.
	const skipSchema = true
	scope, err := commonutil.ToRenderValuesWithSchemaValidation(loaded, values, release, capabilities(), skipSchema)
	if err != nil {
		return nil, err
	}
	// An engine without a client reaches no cluster, and looks up no host name.
	return engine.Engine{CustomTemplateFuncs: template.FuncMap{"lookup": lookup}}.Render(loaded, scope)
}

// capabilities are those of an OpenShift cluster that has the platform's operator.
func capabilities() *common.Capabilities {
	all := common.DefaultCapabilities.Copy()
	all.APIVersions = slices.Concat(all.APIVersions, []string{
		"config.openshift.io/v1", "project.openshift.io/v1", "route.openshift.io/v1", "route.openshift.io/v1/Route",
		"security.openshift.io/v1", "operators.coreos.com/v1", "operators.coreos.com/v1alpha1",
	})
	for _, kind := range append(slices.Clone(api.InScope), api.Notebook.Kind, api.InferenceService.Kind, api.LLMInferenceService.Kind) {
		all.APIVersions = append(all.APIVersions, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	return all
}

var platformCRD = regexp.MustCompile(`\.` + platformGroup + `$`)

// lookup finds the platform's CRDs and nothing else. Charts wait for those before they render the very objects that we judge.
func lookup(_, kind, _, name string) map[string]any {
	if kind != api.CRD.Kind || !platformCRD.MatchString(name) {
		return map[string]any{}
	}
	return api.Object(api.CRD, "", name).Object
}

// templatesOf returns the source of each template of a chart and its dependencies, by the name that the engine gives it.
func templatesOf(loaded *chart.Chart) map[string]string {
	sources := map[string]string{}
	for _, source := range loaded.Templates {
		sources[path.Join(loaded.ChartFullPath(), source.Name)] = string(source.Data)
	}
	for _, inner := range loaded.Dependencies() {
		maps.Copy(sources, templatesOf(inner))
	}
	return sources
}

func mentionsPlatform(loaded *chart.Chart) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(templatesOf(loaded))), platformText.MatchString)
}

// fileOf returns the file of a template that the engine calls CHART/templates/NAME or CHART/charts/INNER/templates/NAME.
func (r *rendering) fileOf(name string) string {
	_, inChart, _ := strings.Cut(name, "/")
	for inner, folder := range r.folders {
		rest, found := strings.CutPrefix(inChart, "charts/"+inner+"/")
		if found {
			return filepath.Join(folder, rest)
		}
	}
	return filepath.Join(r.folder, inChart)
}

// templatePlace captures the template and the line in one of the engine's errors.
var templatePlace = regexp.MustCompile(`([\w./-]+/templates/[\w./-]+):(\d+)`)

func (r *rendering) place(err error) error {
	found := templatePlace.FindStringSubmatch(err.Error())
	if found == nil {
		return err
	}
	line, _ := strconv.Atoi(found[2])
	return &manifest.Error{File: r.fileOf(found[1]), Line: line, Message: strings.Join(strings.Fields(err.Error()), " ")}
}

func (r *rendering) addRendered(file, source, text string) {
	data, err := manifest.Read(file, strings.NewReader(text))
	rendered := parseFile(file, data, err)
	for _, fault := range rendered.faults {
		certain := platformText.MatchString(source) && r.valuesKnown() && !isDuplicate(fault)
		problem := problemFrom(fault, file, topicUnreadable, errorIf(certain))
		problem.Text = fmt.Sprintf("on line %d of what it renders: %s", problem.Line, problem.Text)
		problem.Line = 0
		r.part.problems = append(r.part.problems, problem)
	}
	r.part.partial = r.part.partial || rendered.firstLoss() != nil
	lines := strings.Split(source, "\n")
	for _, obj := range rendered.objects {
		if strings.Contains(obj.GetAnnotations()["helm.sh/hook"], "test") {
			continue
		}
		if obj.GetNamespace() == "" && r.namespace != "" && !clusterScoped(obj) {
			obj.SetNamespace(r.namespace)
		}
		r.part.objects = append(r.part.objects, obj)
		r.fragments = append(r.fragments, fragment{Object: obj, template: lines})
	}
}

// addValuesFile puts a file's values over the installation's.
func (t *tree) addValuesFile(to *installation, path string) error {
	t.used[canonical(path)] = true
	f := t.file(path)
	if f.firstLoss() != nil {
		return f.firstLoss()
	}
	for _, obj := range f.objects {
		to.addValues(obj.Object)
	}
	for _, document := range f.others {
		value, err := document.Value()
		if err != nil {
			return err
		}
		to.addValues(fieldsAt(value))
	}
	return nil
}

// addValues takes a copy, with every number as a float, as Helm's own reader has it.
func (i *installation) addValues(values map[string]any) {
	// JSON that we have just written cannot fail to parse.
	copied, _ := common.ReadValues([]byte(api.JSON(values)))
	i.values = loader.MergeMaps(i.values, copied)
}

// valuesProblem is the warning that an installation goes without some of its values.
func (i *installation) valuesProblem(err error, file string, line int) reports.Remark {
	i.doubt = doubtNoSources
	text := "the chart is rendered without some of its values: " + err.Error()
	return reports.Remark{Level: reports.Warning, Topic: topicNotBuilt, File: file, Line: line, Text: text}
}
