package repository

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

// A unit is some parts that are known to go to the same cluster.
type unit struct {
	name  string
	parts []*part
	// stated is set for a cluster of the configuration, and deployed for one that Applications make up.
	stated   *clusterConfig
	deployed bool
	// remote is set if the Applications name a cluster other than Argo CD's own.
	remote bool
	// whole is set if the parts stay together even where they define the same object.
	whole bool
	// partial is set if more goes to the cluster than these parts.
	partial bool
	// altered is set if Argo CD is told that something else changes the DataScienceCluster.
	altered bool
	// aside is set if nothing deploys the parts.
	aside bool
}

func objectsOf(parts []*part) []manifest.Object {
	var all []manifest.Object
	for _, p := range parts {
		all = append(all, p.objects...)
	}
	return all
}

func (u *unit) objects() []manifest.Object { return objectsOf(u.parts) }

func (u *unit) isPartial() bool {
	return u.partial || slices.ContainsFunc(u.parts, func(p *part) bool { return p.partial })
}

// isPlatform is true of a unit that needs no other to say what its cluster runs.
func (u *unit) isPlatform() bool {
	return u.stated != nil || slices.ContainsFunc(u.objects(), isDataScienceCluster) || slices.ContainsFunc(u.objects(), installsPlatform)
}

// byFolder makes a unit of each overlay and chart, and of the plain files of each folder.
func byFolder(parts []*part) []*unit {
	type shelf struct {
		folder string
		aside  bool
	}
	var units []*unit
	shelves := map[shelf]*unit{}
	for _, p := range parts {
		if !p.plain {
			units = append(units, &unit{name: p.path, parts: []*part{p}, aside: p.aside})
			continue
		}
		key := shelf{folder: filepath.Dir(p.path), aside: p.aside}
		if shelves[key] == nil {
			shelves[key] = &unit{name: key.folder, aside: p.aside}
			units = append(units, shelves[key])
		}
		shelves[key].parts = append(shelves[key].parts, p)
	}
	return units
}

// claims holds the content of each slot that some objects take, of those that get a verdict or decide the release.
type claims map[slot]string

func (t *tree) claimsOf(objects []manifest.Object) claims {
	all := claims{}
	for _, obj := range objects {
		if obj.GetName() != "" && (installsPlatform(obj) || t.judges(obj)) {
			all[slotOf(obj)] = api.JSON(obj.Unstructured)
		}
	}
	return all
}

func (c claims) conflictWith(other claims) bool {
	for place, content := range other {
		if c[place] != "" && c[place] != content {
			return true
		}
	}
	return false
}

// pack puts each unit into the first group in which nothing defines one of its objects in another way.
func (t *tree) pack(units []*unit) [][]*unit {
	var groups [][]*unit
	var taken []claims
	for _, u := range units {
		wanted := t.claimsOf(u.objects())
		i := slices.IndexFunc(taken, func(others claims) bool { return !others.conflictWith(wanted) })
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
			taken = append(taken, claims{})
		}
		groups[i] = append(groups[i], u)
		for place, content := range wanted {
			taken[i][place] = content
		}
	}
	return groups
}

// split takes apart a unit whose parts define the same object in different ways, since those must be alternatives.
func (t *tree) split(u *unit) []*unit {
	if u.whole || len(u.parts) == 1 {
		return []*unit{u}
	}
	var single []*unit
	for _, p := range u.parts {
		single = append(single, &unit{parts: []*part{p}})
	}
	groups := t.pack(single)
	var pieces []*unit
	for i, group := range groups {
		piece := *u
		piece.parts = nil
		for _, member := range group {
			piece.parts = append(piece.parts, member.parts...)
		}
		if i > 0 || len(groups) > 1 && len(group) == 1 {
			piece.name = group[0].parts[0].path
		}
		pieces = append(pieces, &piece)
	}
	return pieces
}

// exampleFolder matches a path whose manifests are more likely shown than deployed.
var exampleFolder = regexp.MustCompile(`(?i)(^|/)(docs?|documentation|examples?|samples?|demos?|tutorials?|workshops?)(/|$)`)

// closeness scores how much two paths have in common: the folders that they start with, and then their words.
func closeness(a, b string) int {
	score := 0
	foldersOfB := strings.Split(filepath.ToSlash(b), "/")
	for i, folder := range strings.Split(filepath.ToSlash(a), "/") {
		if i >= len(foldersOfB) || folder != foldersOfB[i] {
			break
		}
		score++
	}
	isBreak := func(r rune) bool { return strings.ContainsRune(`/\-_ `, r) }
	wordsOfB := strings.FieldsFunc(b, isBreak)
	for _, word := range slices.Compact(slices.Sorted(slices.Values(strings.FieldsFunc(a, isBreak)))) {
		if slices.Contains(wordsOfB, word) {
			score++
		}
	}
	return score
}
