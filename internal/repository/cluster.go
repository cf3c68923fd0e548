// Package repository finds the manifests below a user's paths, builds its overlays and charts, and groups them into clusters.
// It never reaches the network, and runs no program from the repository.
package repository

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/schemas"
)

// A Cluster is the manifests that go to one cluster, and what the repository says about it.
type Cluster struct {
	Name string
	// Paths are the overlays, charts and files that the Objects come from, if the name does not say.
	Paths []string
	// Objects are those that get their verdict on this cluster, among others of kinds that get none.
	Objects []manifest.Object
	// Given are on the cluster before the Objects arrive, such as the platform that a team's overlay runs on.
	// They get their verdict on another cluster, and none here.
	Given []manifest.Object
	// Old are the manifests of --from. One that is in neither Objects nor Given has been deleted.
	Old []manifest.Object
	// Elsewhere are the other objects of the tree, which may or may not be on this cluster. They are not applied.
	// That an object is missing is no error if it is among them.
	Elsewhere []manifest.Object
	// Partial is set if the cluster may hold more than the tree shows, as when a remote base was left out.
	// That an object is missing is then no error at all.
	Partial bool
	// Guessed is set if the tree does not say that the Objects go with this platform.
	// What follows only from the platform's settings, such as a Removed component, is then no error.
	Guessed bool

	// Installers are the tree's Subscriptions to the platform's operator that may be this cluster's, the likeliest first.
	Installers []Installer
	// Searched is set if the cluster is one of several things that a search has found, so that nobody has said what it is for.
	Searched bool

	// Release, Fleet and Operators are those of the configuration file. They are empty if it names none.
	Release   string
	Fleet     string
	Operators []string

	// CRDs are those of --crds, whose kinds then get a verdict too.
	CRDs map[schema.GroupKind]*schemas.Kind

	// Problems are faults of the input itself, which belong to no object.
	Problems []reports.Remark
	// Strays are documents that are no Kubernetes objects.
	Strays     []manifest.Document
	PassedOver []reports.Omission

	// members are the canonical paths of the parts that the Objects come from.
	members []string
	origins origins
}

// An Installer is a Subscription to the platform's operator in another part of the tree.
type Installer struct {
	Path         string
	Subscription manifest.Object
	// Closeness is higher the more its path has in common with the cluster's.
	Closeness int
}

// Locate returns where a field of an object is written. In an overlay that is the last patch that sets it.
// The object may be from any of the cluster's lists.
func (c Cluster) Locate(obj manifest.Object, path ...string) (file string, line int) {
	return c.origins.locate(obj, path...)
}

// Present returns all that is on the cluster in the end: the Given objects, and then its own.
func (c Cluster) Present() []manifest.Object { return slices.Concat(c.Given, c.Objects) }
