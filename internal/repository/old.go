package repository

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/reports"
)

// Follow gives each cluster the old manifests that it had. from is a path or, if there is no such path, a Git revision.
func (r *Repository) Follow(ctx context.Context, from string) error {
	if from != stdinPath && !exists(from) {
		return r.followRevision(ctx, from)
	}
	options := r.tree.Options
	options.Config = ""
	old, err := Load([]string{from}, options)
	if err != nil {
		return err
	}
	if len(old.judged()) == 0 {
		return errors.New("it holds nothing to check")
	}
	r.pair(old, folderOf(from), folderOf(r.tree.paths[0]))
	return nil
}

func (r *Repository) followRevision(ctx context.Context, revision string) error {
	if slices.Contains(r.tree.paths, stdinPath) {
		return errors.New("there is no such path, and standard input has no Git revisions")
	}
	folder, err := os.MkdirTemp("", "odhsim-revision-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	// The copy has the repository's name, since an Application may know it by that.
	root := filepath.Join(canonical(folder), filepath.Base(r.tree.root))
	err = export(ctx, r.tree.root, revision, root)
	if err != nil {
		return err
	}
	old, err := r.loadCopy(root)
	if err != nil || old == nil {
		return err
	}
	rename := func(file string) string {
		return strings.ReplaceAll(file, root+string(filepath.Separator), revision+":")
	}
	for _, from := range old.tree.origins {
		from.rename = rename
	}
	for i := range old.Clusters {
		old.Clusters[i].Name = strings.ReplaceAll(rename(old.Clusters[i].Name), root, revision+":.")
	}
	problems := old.Clusters[len(old.Clusters)-1].Problems
	for i := range problems {
		problems[i].File = rename(problems[i].File)
		problems[i].Text = rename(problems[i].Text)
	}
	r.pair(old, root, r.tree.root)
	return nil
}

// loadCopy reads the same paths in a copy of the repository. It returns nil if the copy has none of them.
func (r *Repository) loadCopy(root string) (*Repository, error) {
	inCopy := func(path string) string { return filepath.Join(root, r.tree.fromRoot(path)) }
	var paths []string
	for _, path := range r.tree.paths {
		if !holds(r.tree.root, path) {
			return nil, fmt.Errorf("%s is not in the same repository as %s", path, r.tree.paths[0])
		}
		if exists(inCopy(path)) {
			paths = append(paths, inCopy(path))
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	t := newTree(paths, root, Options{WorthJudging: r.tree.WorthJudging})
	t.forgiving = true
	if r.tree.Config != "" {
		t.Config = inCopy(r.tree.Config)
	}
	// The change may be the very one that mends the configuration, so the old tree can do without.
	_ = t.configure()
	for _, excluded := range r.tree.excluded {
		if holds(r.tree.root, excluded.folder) {
			excluded.folder = inCopy(excluded.folder)
			t.excluded = append(t.excluded, excluded)
		}
	}
	return t.load()
}

// judged returns the clusters that hold something to judge.
func (r *Repository) judged() []*Cluster {
	var clusters []*Cluster
	for i := range r.Clusters {
		if r.tree.WorthJudging(r.Clusters[i].Objects) {
			clusters = append(clusters, &r.Clusters[i])
		}
	}
	return clusters
}

// pair gives each cluster the objects of the old one that it has most in common with. The paths of their parts are
// compared from the two folders down.
func (r *Repository) pair(old *Repository, oldFolder, newFolder string) {
	maps.Copy(r.tree.origins, old.tree.origins)
	before := old.judged()
	after := r.judged()
	if len(after) == 0 {
		after = []*Cluster{&r.Clusters[0]}
	}
	followed := map[*Cluster]bool{}
	for _, cluster := range after {
		var best *Cluster
		bestScore := 0
		for _, candidate := range before {
			score := countShared(below(oldFolder, candidate.members), below(newFolder, cluster.members))
			if candidate.Name == cluster.Name || len(before) == 1 && len(after) == 1 {
				score += len(cluster.members) + 1
			}
			if score > bestScore {
				best = candidate
				bestScore = score
			}
			followed[candidate] = followed[candidate] || score > 0
		}
		if best != nil {
			cluster.Old = best.Present()
		}
	}
	last := &r.Clusters[len(r.Clusters)-1]
	for _, gone := range before {
		if !followed[gone] {
			text := fmt.Sprintf("nothing takes the place of the old %s, so what its deletion does is not checked", gone.Name)
			last.Problems = append(last.Problems, reports.Remark{Level: reports.Warning, Topic: topicDeleted, Text: text})
		}
	}
	for _, problem := range old.Clusters[len(old.Clusters)-1].Problems {
		if problem.Level == reports.Error && problem.Topic != topicDuplicate {
			text := fmt.Sprintf("the change is checked without some of the old manifests: %s: %s", problem.Place(), problem.Text)
			last.Problems = append(last.Problems, reports.Remark{Level: reports.Warning, Topic: problem.Topic, Text: text})
		}
	}
}

func below(folder string, paths []string) map[string]bool {
	relative := map[string]bool{}
	for _, path := range paths {
		relative[strings.TrimPrefix(path, folder)] = true
	}
	return relative
}

func countShared(a, b map[string]bool) int {
	count := 0
	for key := range a {
		if b[key] {
			count++
		}
	}
	return count
}
