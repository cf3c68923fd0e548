package repository

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// Options say how a repository is read.
type Options struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Output is the folder for the reports, which is not searched.
	Output string
	// Exclude holds patterns of paths that are not searched.
	Exclude []string
	// Config is the configuration file. By default it is the nearest .odhsim.yaml at or above the first path.
	Config string
	// DeployedOnly leaves out the files that nothing deploys.
	DeployedOnly bool
	// WorthJudging reports whether any of the objects would get a verdict.
	WorthJudging func([]manifest.Object) bool
}

// A Repository is what is at and below a user's paths.
type Repository struct {
	// Clusters is never empty. The last one lists the problems and all that was passed over, and may have nothing to judge.
	Clusters []Cluster

	tree *tree
}

// Load reads files, folders and "-". It fails only if a path or the configuration cannot be read: what is wrong further
// down becomes a problem, and the rest is still read.
func Load(paths []string, options Options) (*Repository, error) {
	t := newTree(paths, rootOf(paths[0]), options)
	err := t.configure()
	if err != nil {
		return nil, err
	}
	return t.load()
}

func newTree(paths []string, root string, options Options) *tree {
	return &tree{
		Options:        options,
		paths:          paths,
		root:           root,
		config:         &config{},
		files:          map[string]*file{},
		kustomizations: map[string]*kustomization{},
		overlays:       map[string]*part{},
		used:           map[string]bool{},
		origins:        origins{},
	}
}

func (t *tree) configure() error {
	// A pattern holds from the working folder, and from each folder that is named.
	for _, folder := range append([]string{"."}, t.paths...) {
		err := t.excluded.add(folder, t.Exclude)
		if err != nil {
			return fmt.Errorf("--exclude: %w", err)
		}
	}
	file := cmp.Or(t.Config, t.findConfig(t.paths[0]))
	if file == "" {
		return nil
	}
	read, err := readConfig(file)
	if err != nil {
		return err
	}
	t.config = read
	return t.excluded.add(read.folder, read.Exclude)
}

func (t *tree) load() (*Repository, error) {
	found, named, err := t.collect(t.paths, t.config.Charts)
	if err != nil {
		return nil, err
	}
	units, err := t.statedUnits()
	if err != nil {
		return nil, err
	}
	units = append(units, t.deployedUnits(slices.Concat(found, named), units)...)
	placed := pathsIn(units)
	isPlaced := func(p *part) bool { return placed[canonical(p.path)] }
	named = slices.DeleteFunc(named, isPlaced)
	if len(named) > 0 {
		units = append(units, &unit{name: joinPaths(named), parts: named, whole: true})
	}
	// A file or a chart that something takes in is checked there, and not once more by itself.
	found = slices.DeleteFunc(found, func(p *part) bool {
		return isPlaced(p) || t.used[canonical(p.path)] && t.kustomization(p.path) == nil && !t.isNamed(p.path)
	})
	units = append(units, byFolder(t.withoutUnused(found))...)
	clusters, idle := t.group(units)
	return &Repository{Clusters: t.addRest(clusters, idle, units), tree: t}, nil
}

func joinPaths(parts []*part) string {
	var paths []string
	for _, p := range parts {
		paths = append(paths, p.path)
	}
	return strings.Join(paths, " ")
}

func pathsIn(units []*unit) map[string]bool {
	paths := map[string]bool{}
	for _, u := range units {
		for _, p := range u.parts {
			paths[canonical(p.path)] = true
		}
	}
	return paths
}

// collect returns the parts that a search of the paths finds, and those of the paths that are files.
func (t *tree) collect(paths []string, charts ...[]chartConfig) (found, named []*part, err error) {
	var all discovery
	for _, path := range paths {
		err = t.discover(path, &all)
		if err != nil {
			return nil, nil, err
		}
	}
	found, err = t.buildOverlays(all.kustomized)
	if err != nil {
		return nil, nil, err
	}
	for _, folder := range all.charts {
		wanted, err := t.installationOf(folder, charts...)
		if err != nil {
			return nil, nil, err
		}
		found = append(found, t.chart(wanted))
	}
	read := map[string]bool{}
	isNew := func(file string) bool {
		known := read[canonical(file)] || t.used[canonical(file)]
		read[canonical(file)] = true
		return !known
	}
	for _, file := range all.named {
		if !isNew(file) {
			continue
		}
		p, err := t.readNamed(file)
		if err != nil {
			return nil, nil, err
		}
		named = append(named, p)
	}
	for _, file := range all.plain {
		if isNew(file) {
			found = append(found, t.readFound(file, doubt{}))
		}
	}
	for _, file := range slices.Concat(all.covered, all.bundled) {
		// A chart's own files are no manifests, and nobody expects them to be checked as such.
		if isNew(file) && (slices.Contains(all.covered, file) || t.WorthJudging(t.file(file).objects)) {
			found = append(found, t.readUnused(file))
		}
	}
	return found, named, nil
}

// readUnused reads a file below a kustomization that does not name it. Its Applications count all the same,
// since those are often applied by hand.
func (t *tree) readUnused(file string) *part {
	if slices.ContainsFunc(t.file(file).objects, isApplication) {
		return t.readFound(file, doubt{})
	}
	p := &part{path: file, plain: true, aside: true, unused: true, objects: t.file(file).objects}
	t.origins.add(p.objects, &origin{doubt: doubtUnused, searched: true})
	return p
}

// withoutUnused lists the files that no kustomization uses, and keeps only those of them that hold something to judge.
func (t *tree) withoutUnused(parts []*part) []*part {
	return slices.DeleteFunc(parts, func(p *part) bool {
		judged := t.WorthJudging(p.objects) && !t.DeployedOnly
		switch {
		case p.unused && judged:
			text := "no kustomization uses this file, so it is checked by itself"
			p.problems = append(p.problems, reports.Remark{Level: reports.Note, Topic: topicUnused, File: p.path, Text: text})
		case p.unused:
			t.passOver(p.path, reasonOrphan)
			return true
		}
		return p.aside && t.DeployedOnly
	})
}

// statedUnits returns the configuration's clusters that have a part at or below one of the user's paths.
func (t *tree) statedUnits() ([]*unit, error) {
	var units []*unit
	for i := range t.config.Clusters {
		stated := &t.config.Clusters[i]
		var paths []string
		for _, written := range stated.Paths {
			paths = append(paths, t.config.expand(written)...)
		}
		overlaps := func(path string) bool {
			return t.inScope(path) || slices.ContainsFunc(t.paths, func(named string) bool { return holds(path, named) })
		}
		if !slices.ContainsFunc(paths, overlaps) {
			continue
		}
		u, err := t.statedUnit(stated, paths)
		if err != nil {
			return nil, fmt.Errorf("reading cluster %q of %s: %w", stated.Name, t.config.document.File, err)
		}
		units = append(units, u)
	}
	return units, nil
}

func (t *tree) statedUnit(stated *clusterConfig, paths []string) (*unit, error) {
	found, named, err := t.collect(paths, t.config.Charts, stated.Charts)
	if err != nil {
		return nil, err
	}
	u := &unit{name: stated.Name, stated: stated, whole: true}
	for _, p := range slices.Concat(found, named) {
		isTakenIn := t.used[canonical(p.path)] && t.kustomization(p.path) == nil
		if !p.aside && !isTakenIn {
			u.addStated(p, t.inScope(p.path))
		}
	}
	// What the cluster's Applications deploy beside Argo CD itself is on the cluster too.
	inView := slices.ContainsFunc(u.parts, func(p *part) bool { return p.inView && slices.ContainsFunc(p.objects, isApplication) })
	for _, deployed := range t.deployments(u.parts) {
		if deployed.remote {
			continue
		}
		u.partial = u.partial || deployed.partial
		u.altered = u.altered || deployed.altered
		for _, p := range deployed.parts {
			u.addStated(p, inView || t.inScope(p.path))
		}
	}
	return u, nil
}

// addStated adds a copy of a part, which replaces an earlier reading of the same path.
func (u *unit) addStated(p *part, inView bool) {
	copied := *p
	copied.inView = inView
	u.parts = slices.DeleteFunc(u.parts, func(earlier *part) bool { return filepath.Clean(earlier.path) == filepath.Clean(p.path) })
	u.parts = append(u.parts, &copied)
}

// deployedUnits returns what the parts' Applications deploy, apart from what the configuration has already placed.
func (t *tree) deployedUnits(parts []*part, stated []*unit) []*unit {
	placed := pathsIn(stated)
	var units []*unit
	for _, u := range t.deployments(parts) {
		u.parts = slices.DeleteFunc(u.parts, func(p *part) bool { return placed[canonical(p.path)] })
		if len(u.parts) > 0 {
			units = append(units, u)
		}
	}
	return units
}

// addRest gives the problems and what was passed over to the last cluster. If some parts are in no cluster, they make one more.
func (t *tree) addRest(clusters []Cluster, idle []*part, units []*unit) []Cluster {
	rest := Cluster{Name: strings.Join(t.paths, " "), origins: t.origins}
	seen := map[string]bool{}
	for _, p := range idle {
		if !seen[p.path] {
			seen[p.path] = true
			rest.Objects = append(rest.Objects, p.objects...)
			rest.Strays = append(rest.Strays, p.strays...)
			rest.members = append(rest.members, canonical(p.path))
		}
	}
	if len(clusters) > 0 {
		rest.Name = "the rest of " + rest.Name
	}
	problems := t.listProblems(units)
	passedOver := t.listPassedOver(units)
	// What is about the whole tree goes with a cluster only if there is no other.
	needsOwnPlace := len(clusters) > 1 && len(problems)+len(passedOver) > 0
	if len(clusters) == 0 || needsOwnPlace || len(rest.Objects)+len(rest.Strays) > 0 {
		clusters = append(clusters, rest)
	}
	for i := range clusters {
		if slices.Equal(clusters[i].Paths, strings.Split(clusters[i].Name, " ")) {
			clusters[i].Paths = nil
		}
	}
	last := &clusters[len(clusters)-1]
	last.Problems = problems
	last.PassedOver = passedOver
	return clusters
}

// listProblems lists each once, and as an error if it is one for any of the overlays that have it.
func (t *tree) listProblems(units []*unit) []reports.Remark {
	problems := t.problems
	for _, u := range units {
		for _, p := range inView(u) {
			problems = append(problems, p.problems...)
		}
	}
	byPlace := func(a, b reports.Remark) int {
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, strings.Compare(a.Text, b.Text))
	}
	slices.SortStableFunc(problems, func(a, b reports.Remark) int {
		// Of the three levels, "error" sorts first.
		return cmp.Or(byPlace(a, b), cmp.Compare(a.Level, b.Level))
	})
	return slices.CompactFunc(problems, func(a, b reports.Remark) bool { return byPlace(a, b) == 0 })
}

func (t *tree) listPassedOver(units []*unit) []reports.Omission {
	placed := pathsIn(units)
	omissions := slices.DeleteFunc(t.passedOver, func(omission reports.Omission) bool {
		path := canonical(omission.Path)
		switch omission.Reason {
		case reasonBase:
			return placed[path] || !t.inScope(path)
		case reasonExcluded, reasonComponent, reasonLibrary:
			return !t.inScope(path)
		}
		return t.used[path] && !isFolder(path) && t.files[path] != nil && len(t.files[path].faults) == 0
	})
	slices.SortStableFunc(omissions, func(a, b reports.Omission) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(omissions)
}
