package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	stage "sigs.k8s.io/kwok/pkg/apis/internalversion"
	"sigs.k8s.io/kwok/pkg/config/resources"
	kwok "sigs.k8s.io/kwok/pkg/kwok/controllers"
	kwoklog "sigs.k8s.io/kwok/pkg/log"
	"sigs.k8s.io/kwok/pkg/utils/informer"
	"sigs.k8s.io/kwok/pkg/utils/lifecycle"

	"github.com/odhsim/odhsim/internal/api"
)

// FateAnnotation on a pod chooses its Fate.
const FateAnnotation = "odhsim.io/fate"

// A Fate is what becomes of a pod once it has a node.
type Fate string

// The fates. Run is the default.
const (
	Run        Fate = "run"
	Crash      Fate = "crash"
	FailToPull Fate = "fail-to-pull"
	Succeed    Fate = "succeed"
	Fail       Fate = "fail"
)

const parallelPods = 8

// rejectedByKubelet is the reason of a pod whose node could not give it its devices.
const rejectedByKubelet = "UnexpectedAdmissionError"

// A kubelet decides what happens to pods; kwok's pod controller watches them and carries it out.
type kubelet struct {
	fleet *Fleet
	api   kubernetes.Interface

	mu         sync.Mutex
	imageFates map[string]Fate
	// granted holds, per node, the devices of each admitted pod.
	granted  map[string]map[types.UID]holding
	admitted int
	lastIP   uint32
}

func newKubelet(f *Fleet) *kubelet {
	return &kubelet{fleet: f, imageFates: map[string]Fate{}, granted: map[string]map[types.UID]holding{}}
}

// podStage tells kwok to patch the status of each pod that meets a jq condition, with what the named function returns.
func podStage(name, condition, function string) *stage.Stage {
	selector := &stage.SelectorJQ{Key: "select(" + condition + ") | true", Operator: stage.SelectorOpExists}
	patch := &stage.StagePatch{
		Subresource: "status",
		Template:    "{{ " + function + " . }}",
		Type:        new(stage.StagePatchTypeMergePatch),
	}
	return &stage.Stage{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: stage.StageSpec{
			ResourceRef: stage.StageResourceRef{APIGroup: "v1", Kind: "Pod"},
			Selector:    &stage.StageSelector{MatchExpressions: []stage.MatchExpression{{JQ: selector}}},
			Steps:       []stage.StageStep{{Patch: patch}},
		},
	}
}

func stages() []*stage.Stage {
	const (
		deleted = `.metadata.deletionTimestamp != null`
		alive   = `(.status.phase != "Succeeded" and .status.phase != "Failed")`
		ready   = `any(.status.conditions[]?; .type == "Ready" and .status == "True")`
		settled = `(` + ready + ` and .metadata.annotations["` + FateAnnotation + `"] == null)`
		// Whoever holds a finalizer gets to see the pod end, as with a real kubelet.
		watched = `(.metadata.finalizers != null and ` + alive + `)`
	)
	return []*stage.Stage{
		podStage("run", "("+deleted+" | not) and "+alive+" and ("+settled+" | not)", "Report"),
		podStage("terminate", deleted+" and "+watched, "Report"),
		podStage("remove", deleted+" and ("+watched+" | not)", "Remove"),
	}
}

func (k *kubelet) start(ctx context.Context) error {
	ctx = kwoklog.NewContext(ctx, kwoklog.NewLogger(io.Discard, kwoklog.LevelError))
	config := rest.CopyConfig(k.fleet.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return retriable{next} })
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("making the kubelet's client: %w", err)
	}
	k.api = clientset
	podLifecycle, err := lifecycle.NewLifecycle(stages())
	if err != nil {
		return fmt.Errorf("compiling the stages of a pod: %w", err)
	}
	pods, err := kwok.NewPodController(kwok.PodControllerConfig{
		TypedClient:          clientset,
		Lifecycle:            resources.NewStaticGetter(podLifecycle),
		PlayStageParallelism: parallelPods,
		NodeGetFunc:          func(string) (*kwok.NodeInfo, bool) { return &kwok.NodeInfo{}, true },
		FuncMap: map[string]any{
			"Report": func(pod map[string]any) (string, error) { return k.report(ctx, pod) },
			"Remove": func(pod map[string]any) (string, error) { return k.remove(ctx, pod) },
		},
	})
	if err != nil {
		return fmt.Errorf("making the pod controller: %w", err)
	}
	events := make(chan informer.Event[*corev1.Pod], parallelPods)
	watcher := informer.NewInformer[*corev1.Pod, *corev1.PodList](clientset.CoreV1().Pods(corev1.NamespaceAll))
	if err := watcher.Watch(ctx, informer.Option{FieldSelector: "spec.nodeName!="}, events); err != nil {
		return fmt.Errorf("watching pods: %w", err)
	}
	return pods.Start(ctx, k.playedOnly(ctx, events))
}

// playedOnly leaves out the pods whose programs really run. It notes the evictions among all, which saves a second watch.
func (k *kubelet) playedOnly(ctx context.Context, all <-chan informer.Event[*corev1.Pod]) <-chan informer.Event[*corev1.Pod] {
	played := make(chan informer.Event[*corev1.Pod], parallelPods)
	go func() {
		for {
			select {
			case event := <-all:
				k.fleet.evictions.observe(event.Object)
				if mayBeSuspended(event.Object) {
					go k.fleet.noteIfEvictedByKueue(ctx, event.Object.DeepCopy())
				}
				if event.Type != informer.Deleted && !k.plays(event.Object) {
					continue
				}
				select {
				case played <- event:
				case <-ctx.Done():
				}
			case <-ctx.Done():
				return
			}
		}
	}()
	return played
}

func (k *kubelet) plays(pod *corev1.Pod) bool {
	runsPrograms := k.fleet.RunsPrograms
	return runsPrograms == nil || !runsPrograms(&pod.Spec) || k.fleet.HasFault(pod)
}

// retriable reports a failed write as ServiceUnavailable, which kwok tries again. After other errors, kwok would never
// update the pod.
type retriable struct{ http.RoundTripper }

func (r retriable) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.RoundTripper.RoundTrip(request)
	if request.Method == http.MethodGet {
		return response, err
	}
	if err == nil {
		if response.StatusCode != http.StatusInternalServerError {
			return response, nil
		}
		_ = response.Body.Close()
	}
	return nil, apierrors.NewServiceUnavailable("the write failed")
}

// emptyPatch is what a stage returns when it has nothing to change.
const emptyPatch = "{}"

// remove deletes a pod by its UID. kwok's own step goes by name alone, and so could delete a newer pod of that name.
func (k *kubelet) remove(ctx context.Context, fields map[string]any) (string, error) {
	pod := unstructured.Unstructured{Object: fields}
	options := metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.GetUID())),
	}
	err := k.api.CoreV1().Pods(pod.GetNamespace()).Delete(ctx, pod.GetName(), options)
	return emptyPatch, err
}

// report returns the patch that brings a pod's status up to date.
func (k *kubelet) report(ctx context.Context, fields map[string]any) (string, error) {
	var pod corev1.Pod
	if err := api.Reshape(fields, &pod); err != nil {
		return "", err
	}
	isNew := pod.Status.StartTime == nil && pod.DeletionTimestamp == nil
	if isNew && k.nodeIsMissing(ctx, pod.Spec.NodeName) {
		scheduled := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodScheduled })
		if scheduled {
			// The scheduler bound it just as its node was removed.
			return k.remove(ctx, fields)
		}
		// Its author named a node that does not exist, so it waits for the pod garbage collector.
		return emptyPatch, nil
	}
	// The UID keeps the patch off a new pod of the same name.
	metadata := map[string]any{"uid": pod.UID}
	patch, err := json.Marshal(map[string]any{"metadata": metadata, "status": k.nextStatus(ctx, &pod)})
	return string(patch), err
}

// nodeIsMissing asks the API server as well as the fleet, since users may create Nodes of their own.
func (k *kubelet) nodeIsMissing(ctx context.Context, name string) bool {
	if k.fleet.node(name) != nil {
		return false
	}
	err := k.fleet.Client.Get(ctx, client.ObjectKey{Name: name}, &corev1.Node{})
	return apierrors.IsNotFound(err)
}

func (k *kubelet) nextStatus(ctx context.Context, pod *corev1.Pod) *corev1.PodStatus {
	rejection := k.admit(ctx, pod)
	if rejection != nil {
		status := pod.Status.DeepCopy()
		status.Phase = corev1.PodFailed
		status.Reason = rejectedByKubelet
		status.Message = fmt.Sprintf("Pod was rejected: Allocate failed due to %v, which is unexpected", rejection)
		return status
	}
	fate := k.fateOf(pod)
	if fate == Run && k.fleet.FateByImage != nil {
		fate = k.fleet.FateByImage(ctx, pod)
	}
	if fate == fateShown(pod) {
		return &pod.Status
	}
	return statusFor(pod, fate, k.nextIP)
}

func (k *kubelet) fateOf(pod *corev1.Pod) Fate {
	if pod.DeletionTimestamp != nil {
		return Fail
	}
	return k.fateAskedFor(pod)
}

// HasFault reports whether a pod has been told to do anything but run.
func (f *Fleet) HasFault(pod *corev1.Pod) bool { return f.kubelet.fateAskedFor(pod) != Run }

func (k *kubelet) fateAskedFor(pod *corev1.Pod) Fate {
	if asked, set := pod.Annotations[FateAnnotation]; set {
		if Fate(asked).Check() != nil {
			return misspelt
		}
		return Fate(asked)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, container := range pod.Spec.Containers {
		if fate, set := k.imageFates[container.Image]; set {
			return fate
		}
	}
	return Run
}

// nextIP hands out the addresses of 10.128.0.0/10 in turn.
func (k *kubelet) nextIP() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lastIP++
	second := 128 + (k.lastIP>>16)%64
	third := (k.lastIP >> 8) % 256
	fourth := k.lastIP % 256
	return fmt.Sprintf("10.%d.%d.%d", second, third, fourth)
}
