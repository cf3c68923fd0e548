package release

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/fixtures"
	"github.com/odhsim/odhsim/internal/api"
)

// generatedCRDs returns copies of those of a project that are generated from Go types.
func generatedCRDs(project api.Project) ([]*definition, error) {
	byProject, err := readGeneratedOnce()
	if err != nil {
		return nil, err
	}
	var copies []*definition
	for _, crd := range byProject[project] {
		copies = append(copies, crd.DeepCopy())
	}
	return copies, nil
}

var readGeneratedOnce = sync.OnceValues(func() (map[api.Project][]*definition, error) {
	files, err := fs.Glob(fixtures.Files, "crds/*.yaml")
	if err != nil {
		return nil, err
	}
	byProject := map[api.Project][]*definition{}
	for _, file := range files {
		data, err := fixtures.Files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		crd := &definition{}
		if err := yaml.Unmarshal(data, crd); err != nil {
			return nil, fmt.Errorf("reading %s: %w", file, err)
		}
		group, _, _ := strings.Cut(path.Base(file), "_")
		project := api.ProjectOf(group)
		byProject[project] = append(byProject[project], crd)
	}
	return byProject, nil
})
