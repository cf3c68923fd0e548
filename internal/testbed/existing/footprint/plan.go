package footprint

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
)

// A plan is the next step in putting a cluster back. The cluster is looked at again after each.
type plan struct {
	// remove is in an order that works.
	remove  []object
	restore []restoration
	// remains says what cannot be put back.
	remains []string
}

// A restoration is a merge patch of a namespace's labels and annotations.
type restoration struct {
	namespace object
	metadata  map[string]map[string]*string
}

func (p plan) done() bool { return len(p.remove) == 0 && len(p.restore) == 0 }

func isContainer(obj object) bool { return obj.is(api.Namespace) || obj.is(api.CRD) }

// stage puts each object before those that it would bring back, or keep from going.
func stage(obj object) int {
	switch {
	case obj.is(api.DataScienceCluster):
		return 0
	case obj.is(api.DSCInitialization):
		return 1
	case isOperatorKind(obj.kind.GroupKind()):
		return 2
	default:
		return 3
	}
}

// plan decides what to do, given the marks that namespaces had before the run.
func (b blame) plan(before map[types.UID]marks) plan {
	if platform, found := b.othersPlatform(); found {
		return b.planBeside(platform)
	}
	var p plan
	for _, obj := range b.objects {
		if b.caused(obj) && !isContainer(obj) {
			p.remove = append(p.remove, obj)
		}
	}
	slices.SortStableFunc(p.remove, func(x, y object) int { return stage(x) - stage(y) })
	if len(p.remove) > 0 {
		return p
	}

	// The operator now has no reason to make anything again.
	for _, obj := range b.objects {
		goes := isContainer(obj) && b.caused(obj) && b.planRemoval(&p, obj)
		if goes {
			continue
		}
		if obj.is(api.Namespace) {
			if metadata := b.restoration(obj, before[obj.UID]); len(metadata) > 0 {
				p.restore = append(p.restore, restoration{obj, metadata})
			}
		} else if reason := b.whyItRemains(obj); reason != "" {
			p.remains = append(p.remains, fmt.Sprintf("%s %s", obj, reason))
		}
	}
	if len(b.unseen) > 0 {
		unseen := strings.Join(slices.Sorted(slices.Values(b.unseen)), ", ")
		p.remains = append(p.remains, "whatever there is of these, since they cannot be listed: "+unseen)
	}
	return p
}

// planBeside takes only our own objects, since a platform that somebody else has set up needs what the operator has made.
func (b blame) planBeside(platform object) plan {
	var p plan
	// A platform that was there before the run is none of its doing.
	if b.isNew(platform) {
		p.remains = []string{fmt.Sprintf("all that the operator has made and labelled, since somebody else has written %s", platform)}
	}
	for _, obj := range b.objects {
		switch {
		case !b.madeByUs(obj):
		case isOperatorKind(obj.kind.GroupKind()):
			p.remains = append(p.remains, fmt.Sprintf("%s stays, since that platform may need it", obj))
		case isContainer(obj):
			b.planRemoval(&p, obj)
		default:
			p.remove = append(p.remove, obj)
		}
	}
	return p
}

// planRemoval adds a namespace or a CRD to the plan if nothing of anybody else's would go with it, and reports whether it did.
func (b blame) planRemoval(p *plan, container object) bool {
	if work, found := b.othersWorkIn(container); found {
		p.remains = append(p.remains, fmt.Sprintf("%s stays, since it holds somebody else's %s %q", container, work.kind.Kind, work.Name))
		return false
	}
	if len(b.unseen) > 0 && !b.madeByUs(container) {
		p.remains = append(p.remains, fmt.Sprintf("%s stays, since not all that it holds can be listed", container))
		return false
	}
	p.remove = append(p.remove, container)
	return true
}

// whyItRemains explains an object that the run has left different. It is empty for one that is none of our doing.
func (b blame) whyItRemains(obj object) string {
	touched := mentionsPlatform(obj) && slices.ContainsFunc(obj.ManagedFields, b.isOperatorsWrite)
	switch {
	case !obj.CreationTimestamp.After(b.since) && touched:
		return "was there before, and the operator has changed it"
	case b.isNew(obj) && b.writtenByOthers(obj) && (touched || writtenBy(obj, isUs)):
		return "stays, since somebody else has written to it"
	default:
		return ""
	}
}
