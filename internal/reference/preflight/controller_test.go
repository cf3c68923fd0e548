package preflight

import (
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/odhsim/odhsim/internal/api"
	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
	"github.com/odhsim/odhsim/internal/registry"
)

const (
	kernel   = "5.14.0-1"
	building = "build: {dockerfileConfigMap: {name: recipe}}"
	signing  = "sign: {keySecret: {name: private}, certSecret: {name: public}}"
)

// A fixture is a PreflightValidation and one Module, with all that a build and a signing read.
type fixture struct {
	*reconciler
	t *testing.T
}

func newFixture(t *testing.T, reg *registry.Registry, mapping string) fixture {
	t.Helper()
	validation := enginetest.Object(api.PreflightValidation, "", "check", "spec: {pushBuiltImage: true, kernelVersion: "+kernel+"}")
	container := "{modprobe: {moduleName: gpu, dirName: /opt}, kernelMappings: [{" + mapping + "}]}"
	c := enginetest.Builder(t, corev1.AddToScheme, kmm.AddToScheme, v1beta2.AddToScheme).WithStatusSubresource(validation).WithObjects(
		validation,
		enginetest.Object(api.Module, "ns", "gpu", "spec: {moduleLoader: {container: "+container+"}}"),
		enginetest.Object(api.ConfigMap, "ns", "recipe", "data: {dockerfile: FROM scratch}"),
		enginetest.Object(api.Kind("v1", "Secret"), "ns", "private", "data: {key: YQ==}"),
		enginetest.Object(api.Kind("v1", "Secret"), "ns", "public", "data: {cert: YQ==}"),
	).Build()
	return fixture{t: t, reconciler: &reconciler{
		Client:   c,
		live:     c,
		registry: reg,
		defects:  defects.NewSwitches(nil, io.Discard),
		requeue:  func() time.Duration { return DefaultRequeue },
		kernels:  map[string]checkedKernel{},
	}}
}

// unbuilt returns a fixture whose image has no tag, so that no registry is asked for it.
func unbuilt(t *testing.T, stages string) fixture {
	t.Helper()
	return newFixture(t, nil, "literal: "+kernel+", containerImage: driver, "+stages)
}

func (f fixture) validation() *v1beta2.PreflightValidation {
	f.t.Helper()
	validation := &v1beta2.PreflightValidation{}
	enginetest.Must(f.t, f.Get(f.t.Context(), client.ObjectKey{Name: "check"}, validation))
	return validation
}

// expectPass runs a pass, and checks the Module's entry and that only an unverified Module is tried again.
func (f fixture) expectPass(stage v1beta2.Stage, reason string) {
	f.t.Helper()
	result, err := f.Reconcile(f.t.Context(), reconcile.Request{NamespacedName: client.ObjectKey{Name: "check"}})
	enginetest.Must(f.t, err)
	entries := f.validation().Status.Modules
	if len(entries) != 1 || entries[0].VerificationStage != stage || !strings.Contains(entries[0].StatusReason, reason) {
		f.t.Fatalf("got %s, want stage %s and %q", api.JSON(entries), stage, reason)
	}
	done := stage == v1beta2.StageDone
	if isVerified(entries[0]) != done || result.IsZero() != done {
		f.t.Errorf("the entry is %s, and the result %+v", api.JSON(entries[0]), result)
	}
}

// endPod gives the one pod of a type its last phase.
func (f fixture) endPod(podType string, phase corev1.PodPhase) *corev1.Pod {
	f.t.Helper()
	var pods corev1.PodList
	enginetest.Must(f.t, f.List(f.t.Context(), &pods, client.MatchingLabels{podTypeLabel: podType}))
	if len(pods.Items) != 1 {
		f.t.Fatalf("there are %d %s pods", len(pods.Items), podType)
	}
	pod := &pods.Items[0]
	pod.Status.Phase = phase
	enginetest.Must(f.t, f.Status().Update(f.t.Context(), pod))
	return pod
}

func TestImageStage(t *testing.T) {
	reg, err := registry.Start(t.Context(), filepath.Join(t.TempDir(), "blobs"), func() {})
	enginetest.Must(t, err)
	cases := []struct {
		file   string
		stage  v1beta2.Stage
		reason string
	}{
		{"opt/lib/modules/" + kernel + "/gpu.ko", v1beta2.StageDone, "image accessible and verified"},
		{"opt/lib/modules/other/gpu.ko", v1beta2.StageRequeued, "does not contain kernel module"},
	}
	for _, test := range cases {
		image, err := reg.Build("driver", registry.Recipe{Layers: [][]string{{test.file}}})
		enginetest.Must(t, err)
		enginetest.Must(t, reg.Push(t.Context(), image))
		f := newFixture(t, reg, fmt.Sprintf("literal: %s, containerImage: '%s'", kernel, image.Reference))
		f.expectPass(test.stage, test.reason)
	}
}

func TestSigningWaitsForTheBuild(t *testing.T) {
	f := unbuilt(t, building+", "+signing)
	f.expectPass(v1beta2.StageRequeued, "Waiting for build verification")
	builder := f.endPod("build", corev1.PodSucceeded)
	f.expectPass(v1beta2.StageRequeued, "Waiting for sign verification")
	signer := f.endPod("sign", corev1.PodSucceeded)
	f.expectPass(v1beta2.StageDone, "sign completes and image pushed")

	const unsigned = "driver:ns_gpu_kmm_unsigned"
	if !slices.Contains(builder.Spec.Containers[0].Args, unsigned) || !strings.HasPrefix(signer.Annotations[dockerfile], "FROM "+unsigned) {
		t.Errorf("the build has %v, and the signing %v", builder.Spec.Containers[0].Args, signer.Annotations)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	cases := map[string]string{
		"": "image driver inaccessible or does not exists",
		"build: {dockerfileConfigMap: {name: gone}}": `ConfigMap "gone" not found`,
		signing: "no image to sign given",
		"sign: {unsignedImage: a, keySecret: {name: gone}}":   "failed to get private secret gone for signing",
		"sign: {unsignedImage: a, keySecret: {name: public}}": "invalid Secret ns/public format, key key is missing",
	}
	for stages, reason := range cases {
		unbuilt(t, stages).expectPass(v1beta2.StageRequeued, reason)
	}
	newFixture(t, nil, "literal: other").expectPass(v1beta2.StageRequeued, "failed to process kernel mapping")
}

func TestAFailedPodIsReportedUnlessTheDefectIsOn(t *testing.T) {
	f := unbuilt(t, building)
	f.expectPass(v1beta2.StageRequeued, "Waiting for build verification")
	pod := f.endPod("build", corev1.PodFailed)
	f.expectPass(v1beta2.StageRequeued, "pod "+pod.Name+" failed")
	f.defects.Set([]defects.ID{defects.FailedPodWaits})
	f.expectPass(v1beta2.StageRequeued, "Waiting for build verification")
}

func TestANewKernelDropsVerdictsUnlessTheDefectIsOn(t *testing.T) {
	for defect, stage := range map[defects.ID]v1beta2.Stage{"": v1beta2.StageRequeued, defects.StaleVerification: v1beta2.StageDone} {
		f := unbuilt(t, building)
		f.defects.Set([]defects.ID{defect})
		f.expectPass(v1beta2.StageRequeued, "Waiting")
		f.endPod("build", corev1.PodSucceeded)
		f.expectPass(v1beta2.StageDone, "build compiles")
		validation := f.validation()
		validation.Spec.KernelVersion = "6.0.0"
		enginetest.Must(t, f.Update(t.Context(), validation))
		f.expectPass(stage, "")
	}
}

func TestEveryModuleHasOneEntryAndOldEntriesKeepTheirPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	f := unbuilt(t, "")
	want := []string{"gpu"}
	f.expectPass(v1beta2.StageRequeued, "inaccessible")
	for range 12 {
		name := fmt.Sprint("module", random.IntN(4))
		module := enginetest.Object(api.Module, "ns", name, "{}")
		if slices.Contains(want, name) {
			enginetest.Must(t, f.Delete(t.Context(), module))
			want = slices.DeleteFunc(want, func(other string) bool { return other == name })
		} else {
			enginetest.Must(t, f.Create(t.Context(), module))
			want = append(want, name)
		}
		for _, request := range f.everyValidation(t.Context(), module) {
			_, err := f.Reconcile(t.Context(), request)
			enginetest.Must(t, err)
		}
		var got []string
		for _, entry := range f.validation().Status.Modules {
			got = append(got, entry.Name)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestEachPodEventIsSentOnce(t *testing.T) {
	f := unbuilt(t, building)
	f.expectPass(v1beta2.StageRequeued, "Waiting")
	pod := f.endPod("build", corev1.PodFailed)
	recorder := events.NewFakeRecorder(10)
	follower := podFollower{Client: f.Client, recorder: recorder}
	key := client.ObjectKeyFromObject(pod)
	enginetest.Must(t, follower.follow(t.Context(), key))
	enginetest.Must(t, f.Delete(t.Context(), pod))
	enginetest.Must(t, follower.follow(t.Context(), key))
	if err := f.Get(t.Context(), key, pod); !apierrors.IsNotFound(err) {
		t.Errorf("the pod is held by %v: %v", pod.Finalizers, err)
	}
	close(recorder.Events)
	var got []string
	for event := range recorder.Events {
		got = append(got, event)
	}
	want := []string{"Normal BuildCreated Build created for kernel " + kernel, "Warning BuildFailed Build job failed for kernel " + kernel}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
