package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/testbed"
)

// setUp gives a module what the platform would, unless the file sets a platform up itself.
func (f *loadFile) setUp(ctx context.Context, r *Runner) error {
	isInitialization := func(content fields) bool { return content["kind"] == api.DSCInitialization.Kind }
	if r.Target.Module != nil && !slices.ContainsFunc(f.SetUp, isInitialization) {
		if err := r.PrepareForModule(ctx); err != nil {
			return err
		}
	}
	for i, content := range f.SetUp {
		err := r.applyFromFile(ctx, content)
		if err == nil && isInitialization(content) {
			err = r.AwaitInitialization(ctx)
		}
		if err != nil {
			return f.errorAt(fmt.Sprint("setUp ", i), "%v", err)
		}
	}
	return r.WaitUntilSteady(ctx)
}

func (r *Runner) applyFromFile(ctx context.Context, content fields) error {
	obj, err := r.placed(content)
	if err != nil {
		return err
	}
	return r.write(ctx, testbed.Apply, obj)
}

// placed returns a copy of an object, in the session's namespace if it needs one and names none.
func (r *Runner) placed(content fields) (*object, error) {
	obj := (&object{Object: content}).DeepCopy()
	namespaced, err := r.Client.IsObjectNamespaced(obj)
	if namespaced {
		obj.SetNamespace(cmp.Or(obj.GetNamespace(), r.Namespace))
	}
	return obj, err
}

func (f *loadFile) nextChange(ctx context.Context, r *Runner) (change, error) {
	turn := r.roundsBegun % len(f.Changes)
	work, err := f.Changes[turn].work(ctx, r)
	if err != nil {
		return work, f.errorAt(fmt.Sprint("changes ", turn), "%v", err)
	}
	return work, nil
}

func (c fileChange) work(ctx context.Context, r *Runner) (change, error) {
	written, err := r.placed(c.Apply)
	if err != nil {
		return change{}, err
	}
	work := change{effects: r.size}
	var names []string
	for _, obj := range copiesOf(written, r.size) {
		work.writes = append(work.writes, testbed.Request{Verb: testbed.Apply, Object: obj})
		names = append(names, obj.GetName())
	}
	watched := written
	if c.Until != nil && c.Until.Object != nil {
		watched, err = r.placed(c.Until.Object)
		if err != nil {
			return change{}, err
		}
		names = []string{watched.GetName()}
	}
	work.watch = await.Query{Kind: watched.GroupVersionKind(), Namespace: watched.GetNamespace()}
	before, err := work.watch.List(ctx, r.Client)
	if err != nil {
		return change{}, err
	}
	work.hasEffect = c.effectIn(names, before.Items)
	for _, obj := range before.Items {
		if work.hasEffect(&obj) {
			return change{}, fmt.Errorf("%s %q shows the effect already, so there is nothing to time", obj.GetKind(), obj.GetName())
		}
	}
	return work, nil
}

// copiesOf numbers the copies so that their names are in the order of their writes.
func copiesOf(obj *object, count int) []*object {
	if count == 1 {
		return []*object{obj}
	}
	var copies []*object
	for i := range count {
		numbered := obj.DeepCopy()
		numbered.SetName(fmt.Sprintf("%s-%06d", obj.GetName(), i+1))
		copies = append(copies, numbered)
	}
	return copies
}

// effectIn returns the test of whether an object is one of those named, and shows the change's effect.
func (c fileChange) effectIn(names []string, before []object) func(*object) bool {
	// An object that does not exist yet is at generation 0.
	generations := map[string]int64{}
	for _, name := range names {
		generations[name] = 0
	}
	for _, obj := range before {
		if _, named := generations[obj.GetName()]; named {
			generations[obj.GetName()] = obj.GetGeneration()
		}
	}
	return func(obj *object) bool {
		earlier, named := generations[obj.GetName()]
		switch {
		case !named:
			return false
		case c.Until != nil:
			return api.JSON(c.Until.path.In(obj.Object)) == api.JSON(c.Until.Equals)
		}
		return obj.GetGeneration() > earlier && isTrue(obj, "Ready") && namesAGeneration(obj)
	}
}

// namesAGeneration reports whether a status says which generation it is for. One that does not may be from before the change.
func namesAGeneration(obj *object) bool {
	status := api.StatusOf(obj)
	for _, condition := range status.Conditions {
		if condition.ObservedGeneration == obj.GetGeneration() {
			return true
		}
	}
	return status.ObservedGeneration == obj.GetGeneration()
}
