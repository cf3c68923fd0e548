package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/faults"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/testbed"
)

const (
	// unmanagedAnnotation set to "false" hands an object over to the user.
	unmanagedAnnotation = "opendatahub.io/managed"
	// faultsShown bounds a message that lists objects.
	faultsShown = 12
)

var (
	// lastingResources hold users' data, so they rightly outlive a module.
	lastingResources = []string{"namespaces", "customresourcedefinitions", "persistentvolumeclaims", "persistentvolumes"}
	// passingKinds run to an end, so nobody expects them to stay or to come back.
	passingKinds   = []string{"Pod", "Job"}
	firstContainer = fieldpath.Path{"spec", "template", "spec", "containers", "0"}
)

// A moduleSnapshot is what there was when a module was Ready.
type moduleSnapshot struct {
	// operands are the objects that the module has made.
	operands []*unstructured.Unstructured
	crds     map[string]types.UID
}

func (m *moduleRun) noteRequest(request controlplane.Request) {
	if !request.IsWrite() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.writes = append(m.writes, request)
}

func (m *moduleRun) writesSoFar() []controlplane.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.writes)
}

// takeSnapshot goes by the audit log, so it needs no label or owner to tell what the module has made.
func takeSnapshot(ctx context.Context, w *World, m *moduleRun) (*moduleSnapshot, error) {
	snapshot := &moduleSnapshot{}
	seen := map[string]bool{}
	for _, write := range m.writesSoFar() {
		isObject := write.Name != "" && !strings.Contains(write.Resource, "/")
		if write.Code != http.StatusCreated || !isObject || slices.Contains(lastingResources, write.Resource) {
			continue
		}
		resource := schema.GroupVersionResource{Group: write.Group, Version: write.Version, Resource: write.Resource}
		kind, err := w.Client.RESTMapper().KindFor(resource)
		if err != nil {
			return nil, fmt.Errorf("finding the kind of the module's %s: %w", write.Resource, err)
		}
		written := api.Object(kind, write.Namespace, write.Name)
		if seen[nameOf(written)] {
			continue
		}
		seen[nameOf(written)] = true
		live := w.Read(ctx, written)
		if testbed.IgnoreAbsent(live.Err) != nil {
			return nil, fmt.Errorf("reading the module's %s: %w", nameOf(written), live.Err)
		}
		if live.Object != nil && live.Object.GetAnnotations()[unmanagedAnnotation] != "false" {
			snapshot.operands = append(snapshot.operands, live.Object)
		}
	}
	var err error
	snapshot.crds, err = stayingCRDs(ctx, w)
	return snapshot, err
}

// stayingCRDs returns the IDs, by name, of the CRDs that are not being deleted.
func stayingCRDs(ctx context.Context, w *World) (map[string]types.UID, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(api.List(api.CRD).GroupVersionKind())
	if err := w.Client.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing the CRDs: %w", err)
	}
	ids := map[string]types.UID{}
	for _, crd := range list.Items {
		if crd.DeletionTimestamp == nil {
			ids[crd.Name] = crd.UID
		}
	}
	return ids, nil
}

func nameOf(obj *unstructured.Unstructured) string {
	return obj.GetKind() + " " + strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/")
}

// standing returns the operands that are meant to stay for as long as the module does.
func (s *moduleSnapshot) standing() []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(s.operands), func(obj *unstructured.Unstructured) bool {
		return slices.Contains(passingKinds, obj.GetKind())
	})
}

func isDeployment(obj *unstructured.Unstructured) bool {
	return obj.GroupVersionKind() == api.Deployment
}

func (s *moduleSnapshot) deployments() ([]*unstructured.Unstructured, error) {
	deployments := slices.DeleteFunc(s.standing(), func(obj *unstructured.Unstructured) bool { return !isDeployment(obj) })
	if len(deployments) == 0 {
		return nil, testbed.Unavailable("the module makes no Deployment")
	}
	return deployments, nil
}

// An operandCheck compares an object as it is, which is nil if there is none, with how it was.
type operandCheck func(was, is *unstructured.Unstructured) bool

// expectOfEach gives all the objects one time-out to pass a check, and then names each that does not.
func (w *World) expectOfEach(ctx context.Context, when timing, all []*unstructured.Unstructured, fault string, passes operandCheck) error {
	patient, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	errFault := errors.New(fault)
	var faulty []string
	for _, was := range all {
		check := func(objects []unstructured.Unstructured) error {
			var is *unstructured.Unstructured
			if len(objects) > 0 {
				is = &objects[0]
			}
			if !passes(was, is) {
				return errFault
			}
			return nil
		}
		if when == eventually && await.Until(patient, w.Client, await.For(was), check) == nil {
			continue
		}
		err := await.Now(ctx, w.Client, await.For(was), check)
		if errors.Is(err, errFault) {
			faulty = append(faulty, nameOf(was))
		} else if err != nil {
			return err
		}
	}
	if len(faulty) == 0 {
		return nil
	}
	return fmt.Errorf("%s, %d of %d: %s", fault, len(faulty), len(all), shortList(faulty))
}

func shortList(items []string) string {
	if len(items) > faultsShown {
		return fmt.Sprintf("%s, and %d more", strings.Join(items[:faultsShown], ", "), len(items)-faultsShown)
	}
	return strings.Join(items, ", ")
}

func crashModulePods(ctx context.Context, w *World, m *moduleRun, _ args) error {
	deployments, err := m.atReady.deployments()
	if err != nil {
		return err
	}
	for _, deployment := range deployments {
		crash := faults.Fault{Name: faults.Image, Subject: mainImageOf(deployment), Value: string(fleet.Crash)}
		if err := w.simulator.cause(ctx, crash); err != nil {
			return err
		}
	}
	hasNoReadyPod := func(_, is *unstructured.Unstructured) bool {
		return is != nil && fieldpath.Path{"status", "readyReplicas"}.In(is.Object) == nil
	}
	if err := w.expectOfEach(ctx, eventually, deployments, "still running", hasNoReadyPod); err != nil {
		// A program that really runs takes no orders from the simulated nodes.
		return testbed.Unavailable("the module's pods could not be made to crash: " + err.Error())
	}
	return nil
}

func mainImageOf(deployment *unstructured.Unstructured) string {
	image, _ := firstContainer.Child("image").In(deployment.Object).(string)
	return image
}

func deleteOperands(ctx context.Context, w *World, m *moduleRun, a args) error {
	wantsDeployments := a.choice("what") == "Deployments"
	m.deleted = slices.DeleteFunc(m.atReady.standing(), func(obj *unstructured.Unstructured) bool {
		return isDeployment(obj) != wantsDeployments
	})
	if len(m.deleted) == 0 {
		return testbed.Unavailable("the module makes no " + a.choice("what"))
	}
	// A pass that is still to come would bring them back even without a watch.
	w.allowRest(ctx, testbed.GivingUp)
	for _, obj := range m.deleted {
		if _, err := w.DeleteExactly(ctx, obj); testbed.IgnoreAbsent(err) != nil {
			return fmt.Errorf("deleting %s: %w", nameOf(obj), err)
		}
	}
	return nil
}

func expectOperandsBack(ctx context.Context, w *World, m *moduleRun, _ args) error {
	if len(m.deleted) == 0 {
		return Mistake("none of the module's objects has been deleted")
	}
	hasSuccessor := func(was, is *unstructured.Unstructured) bool { return is != nil && is.GetUID() != was.GetUID() }
	return w.expectOfEach(ctx, eventually, m.deleted, "not brought back", hasSuccessor)
}

func changeOperandImages(ctx context.Context, w *World, m *moduleRun, _ args) error {
	deployments, err := m.atReady.deployments()
	if err != nil {
		return err
	}
	for _, deployment := range deployments {
		container := fields{"name": firstContainer.Child("name").In(deployment.Object), "image": "example.test/drifted"}
		edit := patchAt(fieldpath.Path{"spec", "template", "spec", "containers"}, []any{container})
		if err := w.Send(ctx, testbed.Request{Verb: testbed.Apply, Object: object(await.For(deployment), edit)}).Err; err != nil {
			return fmt.Errorf("changing the image of %s: %w", nameOf(deployment), err)
		}
	}
	return nil
}

func expectImagesRestored(ctx context.Context, w *World, m *moduleRun, _ args) error {
	deployments, err := m.atReady.deployments()
	if err != nil {
		return err
	}
	hasItsImage := func(was, is *unstructured.Unstructured) bool { return is != nil && mainImageOf(is) == mainImageOf(was) }
	return w.expectOfEach(ctx, eventually, deployments, "not given its image back", hasItsImage)
}

func expectOperandsUntouched(ctx context.Context, w *World, m *moduleRun, _ args) error {
	w.allowRest(ctx, testbed.SlowStart)
	isSame := func(was, is *unstructured.Unstructured) bool {
		return is != nil && is.GetUID() == was.GetUID() && is.GetGeneration() == was.GetGeneration()
	}
	return w.expectOfEach(ctx, already, m.atReady.standing(), "replaced or changed", isSame)
}

func expectNothingLeft(ctx context.Context, w *World, m *moduleRun, _ args) error {
	hasGone := func(_, is *unstructured.Unstructured) bool { return is == nil }
	if err := w.expectOfEach(ctx, eventually, m.atReady.operands, "left behind", hasGone); err != nil {
		return err
	}
	// A pass that was under way may make some of them again.
	w.allowRest(ctx, testbed.Done)
	return w.expectOfEach(ctx, eventually, m.atReady.operands, "left behind", hasGone)
}

func expectCRDsKept(ctx context.Context, w *World, m *moduleRun, _ args) error {
	w.allowRest(ctx, testbed.GivingUp)
	staying, err := stayingCRDs(ctx, w)
	if err != nil {
		return err
	}
	var gone []string
	for _, name := range slices.Sorted(maps.Keys(m.atReady.crds)) {
		if staying[name] != m.atReady.crds[name] {
			gone = append(gone, name)
		}
	}
	if len(gone) > 0 {
		return fmt.Errorf("these CRDs were deleted, with every object of their kinds: %s", shortList(gone))
	}
	return nil
}

func expectNoWrites(ctx context.Context, w *World, m *moduleRun, _ args) error {
	w.allowRest(ctx, testbed.SlowStart)
	length := min(w.RestingTime(), w.timeout)
	var writes []controlplane.Request
	// A pass that met a conflict while the module was set up may be tried again much later. A timer shows in both periods.
	for range 2 {
		before := len(m.writesSoFar())
		if err := await.Pause(ctx, length); err != nil {
			return err
		}
		writes = m.writesSoFar()[before:]
		if len(writes) == 0 {
			return nil
		}
	}
	var distinct []string
	for _, write := range writes {
		text := write.Verb + " " + write.Resource + " " + write.Name
		if !slices.Contains(distinct, text) {
			distinct = append(distinct, text)
		}
	}
	return fmt.Errorf("it sent %d writes in %v, while nothing changed: %s", len(writes), length, shortList(distinct))
}
