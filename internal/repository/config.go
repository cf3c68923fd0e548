package repository

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/release"
)

const (
	configName    = ".odhsim.yaml"
	configVersion = 1
)

// A config is a repository's .odhsim.yaml. Its paths start from its own folder. docs/odhsim.schema.json describes it to editors.
type config struct {
	Version  int `yaml:"version"`
	settings `yaml:",inline"`
	Exclude  []string        `yaml:"exclude"`
	Clusters []clusterConfig `yaml:"clusters"`
	Waivers  []waiverConfig  `yaml:"waivers"`

	folder   string
	document manifest.Document
}

// settings hold for every cluster at the top of the file, and for one under clusters.
type settings struct {
	Release   string        `yaml:"release"`
	Fleet     string        `yaml:"fleet"`
	Operators []string      `yaml:"operators"`
	Charts    []chartConfig `yaml:"charts"`
}

type clusterConfig struct {
	Name     string   `yaml:"name"`
	Paths    []string `yaml:"paths"`
	settings `yaml:",inline"`
}

type chartConfig struct {
	Path        string         `yaml:"path"`
	ReleaseName string         `yaml:"releaseName"`
	Namespace   string         `yaml:"namespace"`
	ValueFiles  []string       `yaml:"valueFiles"`
	Values      map[string]any `yaml:"values"`
}

// findConfig looks in the folder of a path and in those above it, up to the top of the repository. It returns "" for none.
func (t *tree) findConfig(path string) string {
	for folder := folderOf(path); holds(t.root, folder); folder = filepath.Dir(folder) {
		if exists(filepath.Join(folder, configName)) {
			return filepath.Join(t.shown(folder), configName)
		}
		if folder == t.root {
			break
		}
	}
	return ""
}

func readConfig(file string) (*config, error) {
	data, err := manifest.ReadFile(file)
	if err != nil {
		return nil, err
	}
	c := &config{folder: filepath.Dir(file)}
	c.document, err = manifest.DecodeConfig(file, data, configVersion, c)
	if err != nil {
		return nil, err
	}
	return c, c.validate()
}

// at returns a copy of a place in the file, with further keys and indexes.
func at(place []string, further ...any) []string {
	place = slices.Clone(place)
	for _, step := range further {
		place = append(place, fmt.Sprint(step))
	}
	return place
}

func (c *config) validate() error {
	faults := c.validateSettings(nil, c.settings)
	for i, text := range c.Exclude {
		_, err := newPattern(c.folder, text)
		faults = append(faults, c.faultAt(at(nil, "exclude", i), err))
	}
	var names []string
	for i, cluster := range c.Clusters {
		place := at(nil, "clusters", i)
		faults = append(faults, c.validateCluster(place, cluster)...)
		if slices.Contains(names, cluster.Name) {
			faults = append(faults, c.document.Errorf(at(place, "name"), "there is already a cluster named %q", cluster.Name))
		}
		names = append(names, cluster.Name)
	}
	for i, waiver := range c.Waivers {
		faults = append(faults, c.faultAt(at(nil, "waivers", i), waiver.validate()))
	}
	return errors.Join(faults...)
}

// faultAt is nil if the error is.
func (c *config) faultAt(place []string, err error) error {
	if err == nil {
		return nil
	}
	return c.document.Errorf(place, "%v", err)
}

func (c *config) validateCluster(place []string, cluster clusterConfig) []error {
	faults := c.validateSettings(place, cluster.settings)
	if cluster.Name == "" || len(cluster.Paths) == 0 {
		faults = append(faults, c.document.Errorf(place, "a cluster needs a name and paths"))
	}
	for i, path := range cluster.Paths {
		if len(c.expand(path)) == 0 {
			faults = append(faults, c.document.Errorf(at(place, "paths", i), "nothing matches %q", path))
		}
	}
	return faults
}

func (c *config) validateSettings(place []string, given settings) []error {
	var faults []error
	if given.Release != "" {
		_, err := release.Resolve(given.Release)
		faults = append(faults, c.faultAt(at(place, "release"), err))
	}
	if given.Fleet != "" {
		_, err := fleet.Load(c.fleetOf(given.Fleet))
		faults = append(faults, c.faultAt(at(place, "fleet"), err))
	}
	for i, name := range given.Operators {
		_, err := openshift.PrerequisiteNamed(name)
		faults = append(faults, c.faultAt(at(place, "operators", i), err))
	}
	for i, chart := range given.Charts {
		if !isChart(c.path(chart.Path)) {
			faults = append(faults, c.document.Errorf(at(place, "charts", i, "path"), "%q holds no %s", chart.Path, chartFile))
		}
		for j, file := range chart.ValueFiles {
			if !exists(c.path(file)) {
				faults = append(faults, c.document.Errorf(at(place, "charts", i, "valueFiles", j), "%q does not exist", file))
			}
		}
	}
	return faults
}

func (c *config) path(written string) string { return filepath.Join(c.folder, written) }

// expand returns what one of a cluster's paths stands for. A pattern leaves out what is hidden, and files that are no manifests.
func (c *config) expand(written string) []string {
	if exists(c.path(written)) {
		return []string{c.path(written)}
	}
	// A pattern that does not parse matches nothing, which is reported.
	matches, _ := filepath.Glob(c.path(written))
	return slices.DeleteFunc(matches, func(path string) bool {
		return strings.HasPrefix(filepath.Base(path), ".") || !isFolder(path) && !hasManifestExtension(path)
	})
}

// fleetOf returns the path of a fleet's file, or else the name of a preset.
func (c *config) fleetOf(written string) string {
	if hasManifestExtension(written) || strings.Contains(written, "/") {
		return c.path(written)
	}
	return written
}

// installationOf returns a chart with the last values that the lists give it, or else with its defaults.
func (t *tree) installationOf(folder string, lists ...[]chartConfig) (installation, error) {
	wanted := installation{folder: folder}
	for _, chart := range slices.Backward(slices.Concat(lists...)) {
		if canonical(t.config.path(chart.Path)) != canonical(folder) {
			continue
		}
		wanted.releaseName = chart.ReleaseName
		wanted.namespace = chart.Namespace
		for _, file := range chart.ValueFiles {
			err := t.addValuesFile(&wanted, t.config.path(file))
			if err != nil {
				return wanted, err
			}
		}
		wanted.addValues(chart.Values)
		return wanted, nil
	}
	wanted.doubt = doubtNoValues
	return wanted, nil
}
