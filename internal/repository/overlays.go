package repository

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

// buildOverlays builds each folder that no other one builds on, or that was named.
func (t *tree) buildOverlays(folders []string) ([]*part, error) {
	var all []*kustomization
	builtOn := map[*kustomization]bool{}
	for _, folder := range slices.Sorted(slices.Values(folders)) {
		k := t.kustomization(folder)
		if k.isComponent() && t.isNamed(folder) {
			return nil, fmt.Errorf("%s is a kustomize component: name an overlay that uses it", folder)
		}
		if !slices.Contains(all, k) {
			all = append(all, k)
		}
	}
	for _, k := range all {
		for _, inner := range t.included(k) {
			builtOn[inner] = true
		}
	}
	var parts []*part
	reached := map[*kustomization]bool{}
	// The second round takes one folder of each cycle, since every one of those is built on by another.
	for round := range 2 {
		for _, k := range all {
			isTop := round == 0 && (!builtOn[k] || t.isNamed(k.folder))
			if !isTop && (round == 0 || reached[k] || t.findCycle(k) == nil) {
				continue
			}
			parts = append(parts, t.overlay(k, nil))
			for _, inner := range t.reach(k) {
				reached[inner] = true
			}
		}
	}
	for _, k := range all {
		if builtOn[k] && !k.isComponent() && !t.isNamed(k.folder) && t.findCycle(k) == nil && t.concernsPlatform(k) {
			t.passOver(k.folder, reasonBase)
		}
	}
	return parts, nil
}

// overlay returns as much of a kustomization as can be had offline. The edits are an Application's, or nil.
func (t *tree) overlay(k *kustomization, edits map[string]any) *part {
	key := canonical(k.folder)
	if len(edits) > 0 {
		key += api.JSON(edits)
	}
	if t.overlays[key] != nil {
		return t.overlays[key]
	}
	t.markUsed(k)
	p := t.buildOrSalvage(k, edits)
	t.overlays[key] = p
	// Another team's broken overlay is worth knowing of, but it is not for this check to stop a change over it.
	isError := func(problem reports.Remark) bool { return problem.Level == reports.Error }
	if slices.ContainsFunc(p.problems, isError) && !t.WorthJudging(p.objects) && !t.concernsPlatform(k) {
		for i := range p.problems {
			p.problems[i].Level = reports.Warning
		}
	}
	return p
}

func (t *tree) markUsed(top *kustomization) {
	for _, k := range t.reach(top) {
		for _, ref := range k.references {
			t.used[canonical(ref.path)] = true
		}
	}
}

var (
	// outsideFolder matches kustomize's refusal of a file that is not below its kustomization.
	outsideFolder = regexp.MustCompile(`security; file .* is not in or below`)
	// needsMore matches a failure that only comes of our running and fetching nothing.
	needsMore = regexp.MustCompile(`is remote, and odhsim|external plugins disabled|unable to find plugin root|--enable-helm`)
)

func (t *tree) buildOrSalvage(k *kustomization, edits map[string]any) *part {
	if k.isComponent() {
		t.passOver(k.folder, reasonComponent)
		p := t.salvage(k, doubtUnused)
		p.aside = true
		return p
	}
	cycle := t.findCycle(k)
	if cycle != nil {
		p := t.salvage(k, doubtUnbuilt)
		p.problems = append(p.problems, problemFrom(cycle, k.folder, topicCycle, reports.Error))
		return p
	}
	b, err := t.buildLeniently(k, edits)
	if err == nil {
		return b.finish()
	}
	p := t.salvage(k, doubtUnbuilt)
	// What was left out may be the very thing that the build has missed.
	certain := len(b.part.problems) == 0 && !needsMore.MatchString(err.Error()) && !strings.Contains(err.Error(), "unrendered template")
	p.problems = append(b.part.problems, problemFrom(err, k.folder, topicNotBuilt, errorIf(certain)))
	return p
}

// buildLeniently tries again where a failure may be ours, or may depend on how Argo CD is set up.
func (t *tree) buildLeniently(k *kustomization, edits map[string]any) (*build, error) {
	settings := buildSettings{edits: edits}
	b, err := t.runBuild(k, settings)
	if err != nil && outsideFolder.MatchString(err.Error()) {
		settings.unrestricted = true
		b, err = t.runBuild(k, settings)
	}
	if err != nil && b.part.partial {
		settings.sparing = true
		b, err = t.runBuild(k, settings)
	}
	if settings.unrestricted {
		text := "it names a file outside its folder, so it builds only with --load-restrictor LoadRestrictionsNone"
		problem := reports.Remark{Level: reports.Warning, Topic: topicNotBuilt, File: k.file.path, Line: 1, Text: text}
		b.part.problems = append(b.part.problems, problem)
	}
	return b, err
}

// finish returns the part of a build that has succeeded.
func (b *build) finish() *part {
	b.tree.origins.add(b.part.objects, &b.origin)
	if !b.part.partial {
		return &b.part
	}
	implied := slices.Concat(b.unmatchedPatches(), b.patchedSubscription())
	b.tree.origins.add(implied, &origin{fragments: b.origin.fragments, doubt: doubtUnbuilt})
	b.part.objects = append(b.part.objects, implied...)
	return &b.part
}

// salvage reads the resources of a kustomization that is not built, and of all that it builds on, as they are written.
func (t *tree) salvage(top *kustomization, why doubt) *part {
	p := &part{path: top.folder, partial: true}
	taken := map[slot]bool{}
	for _, k := range t.reach(top) {
		for _, ref := range k.references {
			if ref.isFolder || ref.key != "resources" {
				continue
			}
			for _, obj := range t.file(ref.path).objects {
				if !taken[slotOf(obj)] {
					taken[slotOf(obj)] = true
					p.objects = append(p.objects, manifest.Object{Unstructured: obj.DeepCopy(), Source: obj.Source})
				}
			}
		}
	}
	t.origins.add(p.objects, &origin{doubt: why})
	return p
}
