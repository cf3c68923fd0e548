package repository

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

const (
	argoGroup = "argoproj.io"
	// inCluster is how an Application names the cluster that Argo CD itself runs on.
	inCluster = "https://kubernetes.default.svc"
)

func isApplication(obj manifest.Object) bool {
	return kindOf(obj).Group == argoGroup && (obj.GetKind() == "Application" || obj.GetKind() == "ApplicationSet")
}

// An application is the spec of one of Argo CD's, and the object that it is written in.
type application struct {
	name    string
	spec    map[string]any
	written manifest.Object
}

// A rollout follows the Applications of some parts, and those that they deploy in turn.
type rollout struct {
	tree *tree
	name string
	// destinations holds what goes to each cluster. Argo CD's own is "".
	destinations map[string]*unit
	followed     map[string]bool
	// reached holds the canonical path of each part that an Application has deployed.
	reached map[string]bool
	// ownRepositories are the addresses that have turned out to be this repository's.
	ownRepositories map[string]bool
}

// deployments returns what Argo CD puts on each cluster. Each overlay or folder whose Applications no other one
// deploys stands for an Argo CD of its own.
func (t *tree) deployments(parts []*part) []*unit {
	var rollouts []*rollout
	var entries []*unit
	for _, entry := range byFolder(parts) {
		if !slices.ContainsFunc(entry.objects(), isApplication) || entry.aside {
			continue
		}
		r := &rollout{
			tree: t, name: entry.name, destinations: map[string]*unit{},
			followed: map[string]bool{}, reached: map[string]bool{}, ownRepositories: map[string]bool{},
		}
		for _, p := range entry.parts {
			r.follow(p)
		}
		rollouts = append(rollouts, r)
		entries = append(entries, entry)
	}
	var units []*unit
	for i, r := range rollouts {
		own := canonical(entries[i].parts[0].path)
		// Two that deploy each other both stay, and are found to be equal later.
		isAbove := func(other *rollout) bool { return other.reached[own] && len(other.followed) > len(r.followed) }
		if slices.ContainsFunc(rollouts, isAbove) {
			continue
		}
		for _, destination := range slices.Sorted(maps.Keys(r.destinations)) {
			units = append(units, r.destinations[destination])
		}
	}
	return units
}

func (r *rollout) follow(p *part) {
	for _, obj := range p.objects {
		if !isApplication(obj) {
			continue
		}
		applications := []application{{name: obj.GetName(), spec: fieldsAt(obj.Object, "spec"), written: obj}}
		if obj.GetKind() == "ApplicationSet" {
			var err error
			applications, err = r.tree.generate(obj)
			if err != nil {
				r.remark(obj, reports.Note, reports.TopicNotChecked, "the ApplicationSet is not followed: "+err.Error())
				r.destination(nil).partial = true
			}
		}
		for _, app := range applications {
			r.deploy(app)
		}
	}
}

func (r *rollout) remark(obj manifest.Object, level reports.Level, topic, text string) {
	remark := reports.Remark{Level: level, Topic: topic, Text: text}
	remark.File, remark.Line = r.tree.origins.locate(obj)
	r.tree.problems = append(r.tree.problems, remark)
}

func (r *rollout) destination(spec map[string]any) *unit {
	key := cmp.Or(textAt(spec, "destination", "name"), strings.TrimSuffix(textAt(spec, "destination", "server"), "/"))
	if key == "in-cluster" || strings.HasPrefix(key, inCluster) {
		key = ""
	}
	if r.destinations[key] == nil {
		name := r.name
		if key != "" {
			name += " for " + withoutCredentials(key)
		}
		r.destinations[key] = &unit{name: name, deployed: true, remote: key != ""}
	}
	return r.destinations[key]
}

func (r *rollout) deploy(app application) {
	key := app.name + api.JSON(app.spec)
	if r.followed[key] {
		return
	}
	r.followed[key] = true
	to := r.destination(app.spec)
	for _, ignored := range listAt(app.spec, "ignoreDifferences") {
		to.altered = to.altered || textAt(ignored, "kind") == api.DataScienceCluster.Kind
	}
	sources := listAt(app.spec, "sources")
	if len(sources) == 0 {
		sources = []any{app.spec["source"]}
	}
	for _, source := range sources {
		if textAt(source, "path") == "" && textAt(source, "ref") != "" {
			continue
		}
		folder := r.folderOf(source)
		if folder == "" {
			to.partial = true
			continue
		}
		for _, p := range r.partsOf(app, source, folder) {
			r.reached[canonical(p.path)] = true
			to.parts = append(to.parts, r.tree.inNamespace(p, textAt(app.spec, "destination", "namespace")))
			r.follow(p)
		}
	}
}

// folderOf is empty if a source is in another repository. A fork has another address and the same folders, so these decide.
func (r *rollout) folderOf(source any) string {
	written := textAt(source, "path")
	folder := filepath.Join(r.tree.root, written)
	if written == "" || !isFolder(folder) || !holds(r.tree.root, folder) || r.tree.excluded.match(folder) {
		return ""
	}
	address := textAt(source, "repoURL")
	// Every repository has a top folder, so there only the name can tell.
	if folder == r.tree.root && !r.ownRepositories[address] && !r.tree.isCalled(address) {
		return ""
	}
	r.ownRepositories[address] = true
	return r.tree.shown(folder)
}

// isCalled reports whether an address ends in this repository's name, as its folder or a Git remote has it.
func (t *tree) isCalled(address string) bool {
	name := strings.TrimSuffix(path.Base(address), ".git")
	settings, _ := os.ReadFile(filepath.Join(t.root, ".git", "config"))
	return name == filepath.Base(t.root) || strings.Contains(strings.ReplaceAll(string(settings), ".git\n", "\n"), "/"+name+"\n")
}

func (r *rollout) partsOf(app application, source any, folder string) []*part {
	t := r.tree
	switch {
	case t.kustomization(folder) != nil && valueAt(source, "helm") == nil:
		return []*part{t.overlay(t.kustomization(folder), fieldsAt(source, "kustomize"))}
	case isChart(folder):
		t.used[canonical(folder)] = true
		return []*part{r.chart(app, fieldsAt(source, "helm"), folder)}
	case valueAt(source, "plugin") != nil:
		r.remark(app.written, reports.Warning, topicPlugin, folder+" is rendered by a plugin, and odhsim runs no program")
		r.destination(app.spec).partial = true
		return r.directory(folder, map[string]any{"recurse": true}, doubtPlugin)
	}
	return r.directory(folder, fieldsAt(source, "directory"), doubt{})
}

func (r *rollout) chart(app application, helm map[string]any, folder string) *part {
	wanted := installation{
		folder:      folder,
		releaseName: cmp.Or(textAt(helm, "releaseName"), app.name),
		namespace:   textAt(app.spec, "destination", "namespace"),
	}
	var problems []reports.Remark
	note := func(err error) {
		if err != nil {
			file, line := r.tree.origins.locate(app.written)
			problems = append(problems, wanted.valuesProblem(err, file, line))
		}
	}
	for _, entry := range listAt(helm, "valueFiles") {
		file := r.valuesPath(folder, textAt(entry))
		switch {
		case exists(file) && holds(r.tree.root, file):
			note(r.tree.addValuesFile(&wanted, file))
		case helm["ignoreMissingValueFiles"] != true:
			note(fmt.Errorf("%s is not in this repository", withoutCredentials(textAt(entry))))
		}
	}
	// Argo CD takes valuesObject in place of values.
	inline := helm["valuesObject"]
	if inline == nil {
		var err error
		inline, err = manifest.Value("helm.values", textAt(helm, "values"))
		note(err)
	}
	wanted.addValues(fieldsAt(inline))
	for _, parameter := range listAt(helm, "parameters") {
		parse := strvals.ParseInto
		if valueAt(parameter, "forceString") == true {
			parse = strvals.ParseIntoString
		}
		note(parse(textAt(parameter, "name")+"="+escapeCommas(textAt(parameter, "value")), wanted.values))
	}
	p := r.tree.chart(wanted)
	p.problems = append(p.problems, problems...)
	return p
}

// escapeCommas keeps a parameter's value whole, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") {
		return value
	}
	return strings.ReplaceAll(strings.ReplaceAll(value, `\,`, ","), ",", `\,`)
}

// valuesPath starts from the top of the repository for "/FILE", and for "$SOURCE/FILE".
func (r *rollout) valuesPath(folder, written string) string {
	if !strings.HasPrefix(written, "$") && !strings.HasPrefix(written, "/") {
		return filepath.Join(folder, written)
	}
	_, fromRoot, _ := strings.Cut(written, "/")
	return r.tree.shown(filepath.Join(r.tree.root, fromRoot))
}

// directory returns the plain files that Argo CD takes from a folder.
func (r *rollout) directory(folder string, settings map[string]any, why doubt) []*part {
	matches := func(key, name string) bool {
		compiled, err := glob.Compile(textAt(settings, key))
		return err == nil && compiled.Match(name)
	}
	// The folder is known to exist, and what cannot be listed has nothing to add.
	files, _ := manifest.Files(folder, manifest.Extensions...)
	var parts []*part
	for _, file := range files {
		name, _ := filepath.Rel(folder, file)
		inReach := settings["recurse"] == true || filepath.Dir(name) == "."
		included := textAt(settings, "include") == "" || matches("include", name)
		if inReach && included && !matches("exclude", name) && !manifest.IsKustomization(file) && !r.tree.excluded.match(file) {
			r.tree.used[canonical(file)] = true
			parts = append(parts, r.tree.readFound(file, why))
		}
	}
	return parts
}

// inNamespace returns a part whose objects have the Application's namespace where they name none.
func (t *tree) inNamespace(p *part, namespace string) *part {
	placed := *p
	placed.objects = slices.Clone(p.objects)
	for i, obj := range p.objects {
		if namespace == "" || obj.GetNamespace() != "" || clusterScoped(obj) {
			continue
		}
		placed.objects[i].Unstructured = obj.DeepCopy()
		placed.objects[i].SetNamespace(namespace)
		t.origins[placed.objects[i].Unstructured] = t.origins[obj.Unstructured]
	}
	return &placed
}
