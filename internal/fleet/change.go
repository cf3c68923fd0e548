package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// An aspect is something about a node, an image or a pod that faults change, and that can be put back on its own.
type aspect string

const (
	existence     aspect = "existence"
	failedDevices aspect = "devices"
	lostPlugin    aspect = "plugin"
	bootedKernel  aspect = "kernel"
	cordoning     aspect = "cordon"
	imageFate     aspect = "image"
	podFate       aspect = "pod"
)

// nodeAspects reads each aspect of a node that exists.
var nodeAspects = map[aspect]func(nodeState) any{
	failedDevices: func(n nodeState) any { return n.health.unhealthy },
	lostPlugin:    func(n nodeState) any { return n.health.pluginLost },
	bootedKernel:  func(n nodeState) any { return n.health.kernel },
	cordoning:     func(n nodeState) any { return n.object.Spec.Unschedulable },
}

// A part is one aspect of one thing. A pod is named by its UID.
type part struct {
	aspect aspect
	name   string
}

func (p part) isOfNode() bool { return p.aspect != imageFate && p.aspect != podFate }

// A state is all that faults can change, at one moment.
type state struct {
	nodes  map[string]nodeState
	images map[string]Fate
	// pods has each pod's annotation, which is empty for most.
	pods map[types.UID]Fate
}

type nodeState struct {
	object *corev1.Node
	// machine is nil for a Node that a user has created.
	machine *machine
	health  health
}

// A Change remembers which parts of the fleet a fault has changed, and how they were before.
type Change struct {
	parts  map[part]bool
	before state
}

// IsEmpty reports whether there is nothing to undo.
func (c *Change) IsEmpty() bool { return len(c.parts) == 0 }

// Overlaps reports whether two changes must be undone in order, the later one first.
func (c *Change) Overlaps(other *Change) bool { return c.reaches(other) || other.reaches(c) }

func (c *Change) reaches(other *Change) bool {
	for p := range c.parts {
		if other.parts[p] || p.isOfNode() && other.parts[part{existence, p.name}] {
			return true
		}
	}
	return false
}

// Track runs a fault, and returns what it has changed. What a fault that fails has done so far is undone.
func (f *Fleet) Track(ctx context.Context, fault func() error) (*Change, error) {
	before, err := f.state(ctx)
	if err != nil {
		return nil, err
	}
	failure := fault()
	// A fault that ran out of time must still be taken back.
	after, err := f.state(f.lifetime)
	if err != nil {
		return nil, errors.Join(failure, err)
	}
	change := changeBetween(before, after)
	if failure != nil {
		return nil, errors.Join(failure, f.Undo(f.lifetime, change))
	}
	return change, nil
}

func (f *Fleet) state(ctx context.Context) (state, error) {
	f.changing.Lock()
	defer f.changing.Unlock()
	var nodes corev1.NodeList
	if err := f.Client.List(ctx, &nodes); err != nil {
		return state{}, fmt.Errorf("listing nodes: %w", err)
	}
	var pods corev1.PodList
	if err := f.Client.List(ctx, &pods); err != nil {
		return state{}, fmt.Errorf("listing pods: %w", err)
	}
	now := state{nodes: map[string]nodeState{}, pods: map[types.UID]Fate{}}
	for _, node := range nodes.Items {
		seen := nodeState{object: &node}
		if live := f.nodes[node.Name]; live != nil {
			seen.machine = &live.machine
			seen.health = live.health
		}
		now.nodes[node.Name] = seen
	}
	for _, pod := range pods.Items {
		now.pods[pod.UID] = Fate(pod.Annotations[FateAnnotation])
	}
	f.kubelet.mu.Lock()
	defer f.kubelet.mu.Unlock()
	now.images = maps.Clone(f.kubelet.imageFates)
	return now, nil
}

func changeBetween(before, after state) *Change {
	change := &Change{parts: map[part]bool{}}
	change.before = state{nodes: map[string]nodeState{}, images: before.images, pods: map[types.UID]Fate{}}
	for name, was := range before.nodes {
		for _, changed := range changedAspects(was, after.nodes[name]) {
			change.parts[part{changed, name}] = true
			change.before.nodes[name] = was
		}
	}
	for name := range after.nodes {
		if before.nodes[name].object == nil {
			change.parts[part{existence, name}] = true
		}
	}
	for _, images := range []map[string]Fate{before.images, after.images} {
		for image := range images {
			if before.images[image] != after.images[image] {
				change.parts[part{imageFate, image}] = true
			}
		}
	}
	for uid, fate := range after.pods {
		if before.pods[uid] != fate {
			change.parts[part{podFate, string(uid)}] = true
		}
		if before.pods[uid] != "" {
			change.before.pods[uid] = before.pods[uid]
		}
	}
	return change
}

func changedAspects(was, is nodeState) []aspect {
	if is.object == nil || is.object.UID != was.object.UID || is.machine != was.machine {
		return []aspect{existence}
	}
	var changed []aspect
	for name, read := range nodeAspects {
		if read(was) != read(is) {
			changed = append(changed, name)
		}
	}
	return changed
}

// DropMended takes out of changes, which are in order, each part that has since been put right in some other way: by a
// restart of the plugin, say, or by kubectl uncordon. What later changes did to that part is then spent too.
func (f *Fleet) DropMended(ctx context.Context, changes []*Change) error {
	if len(changes) == 0 {
		return nil
	}
	now, err := f.state(ctx)
	if err != nil {
		return err
	}
	for i, change := range changes {
		for p := range change.parts {
			if !isMended(p, change.before, now) {
				continue
			}
			for _, spent := range changes[i:] {
				delete(spent.parts, p)
			}
		}
	}
	return nil
}

func isMended(p part, before, now state) bool {
	switch p.aspect {
	case imageFate:
		return actsAlike(before.images[p.name], now.images[p.name])
	case podFate:
		fate, exists := now.pods[types.UID(p.name)]
		return !exists || actsAlike(before.pods[types.UID(p.name)], fate)
	}
	was := before.nodes[p.name]
	is := now.nodes[p.name]
	if was.object == nil || is.object == nil {
		return was.object == is.object
	}
	if !reflect.DeepEqual(was.machine, is.machine) {
		return false
	}
	if p.aspect == existence {
		return maps.Equal(was.object.Labels, is.object.Labels) && reflect.DeepEqual(was.object.Spec, is.object.Spec)
	}
	read := nodeAspects[p.aspect]
	return read(was) == read(is)
}

// actsAlike takes no fate for Run, which is the default.
func actsAlike(a, b Fate) bool { return cmp.Or(a, Run) == cmp.Or(b, Run) }
