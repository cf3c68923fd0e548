package repository

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

// A grouping turns a tree's units into clusters.
type grouping struct {
	*tree
	units []*unit
	// platforms are the units that others can run on.
	platforms []*unit
	// common are the plain files of the folders that hold nothing to judge, such as Namespaces or Subscriptions to other operators.
	common   []*part
	clusters []Cluster
	// positions holds the index of the cluster that has each fingerprint.
	positions map[[sha256.Size]byte]int
}

// group returns the clusters, and the parts that are in none since nothing in their unit gets a verdict.
func (t *tree) group(units []*unit) ([]Cluster, []*part) {
	g := &grouping{tree: t, positions: map[[sha256.Size]byte]int{}}
	for _, u := range units {
		g.units = append(g.units, t.split(u)...)
	}
	for _, u := range g.units {
		if !u.aside && slices.ContainsFunc(u.objects(), isDataScienceCluster) {
			g.platforms = append(g.platforms, u)
		}
		isLoose := !u.aside && !u.deployed && u.stated == nil && u.parts[0].plain
		if isLoose && !t.WorthJudging(u.objects()) && !u.isPlatform() {
			g.common = append(g.common, u.parts...)
		}
	}
	var idle []*part
	var guests []*unit
	for _, u := range g.units {
		own := inView(u)
		switch {
		case !t.WorthJudging(objectsOf(own)):
			idle = append(idle, own...)
		case u.isPlatform():
			g.add(g.clusterOf([]*unit{u}, nil))
		default:
			guests = append(guests, u)
		}
	}
	g.addGuests(guests)
	return g.clusters, idle
}

// inView returns a unit's parts that the user has asked about. A cluster of the configuration may have others.
func inView(u *unit) []*part {
	if u.stated == nil {
		return u.parts
	}
	return slices.DeleteFunc(slices.Clone(u.parts), func(p *part) bool { return !p.inView })
}

// addGuests puts the units that have no platform of their own on the nearest one, as many to a cluster as do not conflict.
func (g *grouping) addGuests(guests []*unit) {
	type company struct {
		host           *unit
		aside, example bool
	}
	var order []company
	members := map[company][]*unit{}
	for _, u := range guests {
		key := company{host: g.hostOf(u), aside: u.aside, example: !u.deployed && exampleFolder.MatchString(g.fromRoot(u.name))}
		if members[key] == nil {
			order = append(order, key)
		}
		members[key] = append(members[key], u)
	}
	for _, key := range order {
		for _, together := range g.pack(members[key]) {
			cluster := g.clusterOf(together, key.host)
			cluster.Guessed = cluster.Guessed || key.host != nil && (len(g.platforms) > 1 || key.aside || key.example)
			g.add(cluster)
		}
	}
}

func (t *tree) fromRoot(path string) string { return strings.TrimPrefix(canonical(path), t.root) }

// hostOf returns nil if the tree has no platform. Of those that are equally near, one that is known to be deployed wins.
func (g *grouping) hostOf(guest *unit) *unit {
	var best *unit
	bestScore := -1
	for _, platform := range g.platforms {
		score := 0
		for _, p := range platform.parts {
			if slices.ContainsFunc(p.objects, isDataScienceCluster) {
				score = 2 * max(closeness(guest.name, p.path), closeness(guest.name, platform.name))
			}
		}
		if platform.deployed || platform.stated != nil {
			score++
		}
		if score > bestScore {
			best = platform
			bestScore = score
		}
	}
	return best
}

// clusterOf makes one cluster of some units. The host is the platform that they run on, or nil if they have their own or none.
func (g *grouping) clusterOf(units []*unit, host *unit) Cluster {
	cluster := Cluster{Name: nameOf(units), origins: g.origins, Searched: len(g.units) > 1}
	var own, given []*part
	for _, u := range units {
		own = append(own, inView(u)...)
		cluster.Partial = cluster.Partial || u.isPartial()
	}
	platform := cmp.Or(host, units[0])
	for _, p := range platform.parts {
		if !slices.Contains(own, p) {
			given = append(given, p)
		}
	}
	// With at most one platform, there is no other cluster that the common files could be for.
	if len(g.platforms) <= 1 && platform.stated == nil {
		given = append(given, g.common...)
	}
	cluster.Partial = cluster.Partial || platform.isPartial()
	cluster.Searched = cluster.Searched || cluster.Partial
	cluster.Guessed = platform.altered
	cluster.Objects = g.withoutRepeats(own)
	cluster.Given = without(g.withoutRepeats(given), cluster.Objects)
	g.describe(&cluster, own)
	g.configure(&cluster, platform.stated)
	if units[0].stated == nil {
		g.addSurroundings(&cluster, slices.Concat(own, given), platform)
	}
	return cluster
}

func nameOf(units []*unit) string {
	if len(units) == 1 {
		return units[0].name
	}
	return fmt.Sprintf("%s and %d more", units[0].name, len(units)-1)
}

func (g *grouping) describe(cluster *Cluster, own []*part) {
	for _, p := range own {
		cluster.Strays = append(cluster.Strays, p.strays...)
		cluster.members = append(cluster.members, canonical(p.path))
		if g.WorthJudging(p.objects) && !slices.Contains(cluster.Paths, p.path) {
			cluster.Paths = append(cluster.Paths, p.path)
		}
	}
}

// withoutRepeats returns the parts' objects, and only once each that several of them take unchanged from the same file.
func (g *grouping) withoutRepeats(parts []*part) []manifest.Object {
	if len(parts) == 1 {
		return parts[0].objects
	}
	var objects []manifest.Object
	earlier := map[slot]manifest.Object{}
	for _, obj := range objectsOf(parts) {
		first, repeated := earlier[slotOf(obj)]
		if repeated && g.identity(first) == g.identity(obj) {
			continue
		}
		earlier[slotOf(obj)] = obj
		objects = append(objects, obj)
	}
	return objects
}

// identity is the same for two objects that have the same content, and start at the same line of the same file.
func (t *tree) identity(obj manifest.Object) string {
	file, line := t.origins.locate(obj)
	return fmt.Sprintln(file, line, api.JSON(obj.Unstructured))
}

// without returns the objects whose place none of the others takes.
func without(objects, others []manifest.Object) []manifest.Object {
	taken := map[slot]bool{}
	for _, obj := range others {
		taken[slotOf(obj)] = true
	}
	return slices.DeleteFunc(slices.Clone(objects), func(obj manifest.Object) bool { return taken[slotOf(obj)] })
}

func (g *grouping) configure(cluster *Cluster, stated *clusterConfig) {
	if stated == nil {
		stated = &clusterConfig{}
	}
	cluster.Release = cmp.Or(stated.Release, g.config.Release)
	cluster.Fleet = g.config.fleetOf(cmp.Or(stated.Fleet, g.config.Fleet))
	cluster.Operators = slices.Compact(slices.Sorted(slices.Values(slices.Concat(stated.Operators, g.config.Operators))))
}

// addSurroundings tells a cluster what the rest of the tree holds.
func (g *grouping) addSurroundings(cluster *Cluster, present []*part, platform *unit) {
	seen := map[*part]bool{}
	for _, p := range present {
		seen[p] = true
	}
	for _, u := range g.units {
		// Another platform's Subscription is its own.
		lends := !slices.Contains(g.platforms, u)
		for _, p := range u.parts {
			if seen[p] || u.aside {
				continue
			}
			seen[p] = true
			cluster.Elsewhere = append(cluster.Elsewhere, p.objects...)
			i := slices.IndexFunc(p.objects, installsPlatform)
			if i >= 0 && lends {
				installer := Installer{Path: p.path, Subscription: p.objects[i], Closeness: closeness(platform.name, p.path)}
				cluster.Installers = append(cluster.Installers, installer)
			}
		}
	}
	slices.SortStableFunc(cluster.Installers, func(a, b Installer) int { return b.Closeness - a.Closeness })
}

// add has a cluster that would get the very same verdicts as an earlier one share those.
func (g *grouping) add(cluster Cluster) {
	key := g.fingerprint(cluster)
	position, known := g.positions[key]
	if known {
		first := &g.clusters[position]
		first.members = append(first.members, cluster.members...)
		first.Paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(first.Paths, cluster.Paths))))
		return
	}
	g.positions[key] = len(g.clusters)
	// Cases know their cluster by its name.
	name := cluster.Name
	for n := 2; slices.ContainsFunc(g.clusters, func(other Cluster) bool { return other.Name == cluster.Name }); n++ {
		cluster.Name = fmt.Sprintf("%s (%d)", name, n)
	}
	g.clusters = append(g.clusters, cluster)
}

// bystanders are the groups of the objects that no verdict depends on.
var bystanders = []string{
	"apps", "argoproj.io", "build.openshift.io", "monitoring.coreos.com", "networking.k8s.io", "rbac.authorization.k8s.io",
	"route.openshift.io",
}

func (g *grouping) fingerprint(cluster Cluster) [sha256.Size]byte {
	var lines []string
	for _, obj := range cluster.Objects {
		if g.judges(obj) {
			lines = append(lines, "judged "+g.identity(obj))
		}
	}
	for _, obj := range cluster.Present() {
		if !slices.Contains(bystanders, kindOf(obj).Group) {
			lines = append(lines, api.JSON(obj.Unstructured))
		}
	}
	if !slices.ContainsFunc(cluster.Present(), installsPlatform) {
		for _, installer := range cluster.Installers {
			lines = append(lines, fmt.Sprint(installer.Path, installer.Closeness))
		}
	}
	slices.Sort(lines)
	lines = append(lines, fmt.Sprint(cluster.Release, cluster.Fleet, cluster.Operators, cluster.Partial, cluster.Guessed))
	// Waivers may tell the configuration's clusters apart.
	if slices.ContainsFunc(g.config.Clusters, func(stated clusterConfig) bool { return stated.Name == cluster.Name }) {
		lines = append(lines, cluster.Name)
	}
	return sha256.Sum256([]byte(strings.Join(lines, "\n")))
}
