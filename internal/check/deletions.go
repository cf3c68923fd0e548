package check

import (
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/reports"
)

const (
	topicDeleted = "deleted"
	// oldSuffix ends the name of a case that is about an old manifest.
	oldSuffix = " (old)"
)

// deletionLevel allows for an object that has moved to a place that could not be read.
func (c *checker) deletionLevel() reports.Level {
	if c.input.Partial {
		return reports.Warning
	}
	return reports.Error
}

// failDeleted reports an object that still names one that the change deletes.
func (c *checker) failDeleted(e *entry, path fieldpath.Path, kind, name string) {
	e.add(c.deletionLevel(), topicDeleted, path, "it still names the %s %q, which this change deletes", kind, name)
	e.suggest("Keep the %s, or name another.", kind)
}

// isDeleted goes by this cluster alone for the platform's own objects, since every other cluster has one of the same name.
func (c *checker) isDeleted(old manifest.Object) bool {
	if isPlatform(old) {
		return !c.tree.present.has(kindOf(old), anyNamespace, old.GetName())
	}
	return c.tree.deletes(kindOf(old), old.GetNamespace(), old.GetName())
}

// judgeDeletions gives a case to each object of ours that the change deletes, and to a namespace that takes some with it.
func (c *checker) judgeDeletions() {
	for _, old := range c.input.Old {
		isNamespace := kindOf(old) == api.Namespace.GroupKind()
		if !isNamespace && !c.getsVerdict(old) || !c.isDeleted(old) {
			continue
		}
		e := newEntry(&c.input, old)
		e.Name += oldSuffix
		e.Verdict = topicDeleted
		switch kindOf(old) {
		case api.Namespace.GroupKind():
			c.checkNamespaceDeletion(e)
		case api.DataScienceCluster.GroupKind():
			c.checkPlatformDeletion(e)
		case api.DSCInitialization.GroupKind():
			c.checkInitializationDeletion(e)
		}
		if !isNamespace || len(e.Remarks) > 0 {
			c.entries = append(c.entries, e)
		}
	}
}

func (c *checker) checkNamespaceDeletion(e *entry) {
	for _, obj := range c.input.Objects {
		if obj.GetNamespace() == e.source.GetName() && c.getsVerdict(obj) {
			// Many teams keep Argo CD from pruning namespaces, and kubectl apply prunes nothing.
			e.warn(topicDeleted, nil, "pruning it also deletes the %s %q, which is still in the input", obj.GetKind(), obj.GetName())
			e.suggest("Keep the Namespace, or delete what is in it too.")
			return
		}
	}
}

func (c *checker) checkPlatformDeletion(e *entry) {
	const effect = "deleting it removes every component"
	needsComponent := func(obj manifest.Object) bool {
		_, runs := componentOf(kindOf(obj))
		return runs
	}
	remaining := slices.IndexFunc(c.input.Objects, needsComponent)
	switch {
	case len(c.tree.present[kindOf(e.source)]) > 0:
		e.warn(topicDeleted, nil, "%s, and its successor of another name is refused until it has gone", effect)
	case remaining < 0:
		e.warn(topicDeleted, nil, "%s", effect)
	default:
		level := c.deletionLevel()
		if c.tree.elsewhere.has(kindOf(e.source), anyNamespace, e.source.GetName()) {
			level = reports.Warning
		}
		obj := c.input.Objects[remaining]
		e.add(level, topicDeleted, nil, "%s, and the %s %q still needs one", effect, obj.GetKind(), obj.GetName())
	}
	e.suggest("Keep it, and set the components that should go to Removed.")
}

func (c *checker) checkInitializationDeletion(e *entry) {
	if len(c.tree.present[api.DataScienceCluster.GroupKind()]) == 0 {
		return
	}
	// The operator makes one itself on most clusters, so a repository may just be letting go of it.
	e.warn(topicDeleted, nil, "the operator refuses to delete it while there is a DataScienceCluster, so pruning it fails")
	e.suggest("Keep it, or mark it as not to be pruned before you remove its manifest.")
}
