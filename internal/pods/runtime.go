// Package pods is the kubelet of the pods whose images a target gives: it runs their programs, and reports on them. All
// other pods are played by package fleet.
package pods

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/controllers"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/image"
	"github.com/odhsim/odhsim/internal/sandbox"
	"github.com/odhsim/odhsim/internal/standin"
	"github.com/odhsim/odhsim/internal/workspace"
)

// addresses are those of the pods that really run. The fleet's pods have the ones below.
var addresses = netip.MustParsePrefix("10.192.0.0/10")

// A Host is the simulated cluster that the pods run on.
type Host struct {
	Space   *workspace.Workspace
	Plane   *controlplane.Plane
	Sandbox *sandbox.Sandbox
	Client  client.Client
	// HasFault reports whether a scenario has told a pod to fail. The fleet then plays it, and its programs stop.
	HasFault func(*corev1.Pod) bool
	StandIns *standin.Ledger
	// Log gets the programs' output, without their secrets.
	Log io.Writer
	// Fail is called if the runtime stops by itself.
	Fail func(error)
}

// A Runtime runs the pods of some images. With no images it runs nothing, and needs no Start.
type Runtime struct {
	// Images must be set before Start.
	Images []*image.Image

	host Host

	mu   sync.Mutex
	pods map[types.UID]*pod
	// accounts holds the user names of all the pods that have run.
	accounts    map[string]bool
	lastAddress netip.Addr
}

// Runs reports whether some container of a pod has one of the images.
func (r *Runtime) Runs(spec *corev1.PodSpec) bool {
	if len(r.Images) == 0 {
		return false
	}
	isGiven := func(c corev1.Container) bool { return image.Find(r.Images, c.Image) != nil }
	return slices.ContainsFunc(spec.Containers, isGiven) || slices.ContainsFunc(spec.InitContainers, isGiven)
}

// Start watches the cluster's pods until ctx ends.
func (r *Runtime) Start(ctx context.Context, host Host) error {
	r.host = host
	r.pods = map[types.UID]*pod{}
	r.accounts = map[string]bool{}
	r.lastAddress = addresses.Addr()
	mgr, err := controllers.NewManager(ctx, host.Plane.Config, host.Log, nil)
	if err != nil {
		return err
	}
	seePod := func(obj client.Object, gone bool) { r.seePod(ctx, obj.(*corev1.Pod), gone) }
	if err := watch(ctx, mgr.GetCache(), &corev1.Pod{}, seePod); err != nil {
		return err
	}
	for _, kind := range []string{"ConfigMap", "Secret"} {
		names := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
		if err := watch(ctx, mgr.GetCache(), names, r.seeInput); err != nil {
			return err
		}
	}
	_, err = controllers.Start(ctx, mgr, host.Fail)
	return err
}

func watch(ctx context.Context, informers cache.Informers, like client.Object, see func(obj client.Object, gone bool)) error {
	informer, err := informers.GetInformer(ctx, like)
	if err != nil {
		return fmt.Errorf("watching %T: %w", like, err)
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) { see(obj.(client.Object), false) },
		UpdateFunc: func(before, after any) {
			// After a break in the watch, a new object of the same name comes as an update.
			if before.(client.Object).GetUID() != after.(client.Object).GetUID() {
				see(before.(client.Object), true)
			}
			see(after.(client.Object), false)
		},
		DeleteFunc: func(obj any) {
			if missed, wasMissed := obj.(toolscache.DeletedFinalStateUnknown); wasMissed {
				obj = missed.Obj
			}
			see(obj.(client.Object), true)
		},
	})
	return err
}

func (r *Runtime) seePod(ctx context.Context, object *corev1.Pod, gone bool) {
	if object.Spec.NodeName == "" || !r.Runs(&object.Spec) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	running := r.pods[object.UID]
	if gone || r.host.HasFault(object) {
		if running != nil {
			delete(r.pods, object.UID)
			running.kill()
		}
		return
	}
	if running == nil {
		r.lastAddress = r.lastAddress.Next()
		running = newPod(ctx, r, object, r.lastAddress)
		r.pods[object.UID] = running
		r.accounts[controlplane.ServiceAccountUser(object.Namespace, object.Spec.ServiceAccountName)] = true
		// It starts once it has been told whether it is wanted at all.
		defer func() { go running.live() }()
	}
	running.update(object)
}

// seeInput tells the pods that have read, or looked for, a ConfigMap or Secret of this name.
func (r *Runtime) seeInput(obj client.Object, _ bool) {
	for _, p := range r.all() {
		if p.Namespace == obj.GetNamespace() && p.inputs.wasAskedFor(obj.GetName()) {
			p.inputsChanged.notify()
		}
	}
}

func (r *Runtime) all() []*pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.pods))
}

func (r *Runtime) find(namespace, name string) *pod {
	for _, p := range r.all() {
		if p.Namespace == namespace && p.Name == name {
			return p
		}
	}
	return nil
}

// RunsAs reports whether a program has run as this user of the API server.
func (r *Runtime) RunsAs(user string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.accounts[user]
}

// PIDs returns the first process of each running container.
func (r *Runtime) PIDs() []int {
	var pids []int
	for _, p := range r.all() {
		for _, c := range p.containers {
			if process := c.state().process; process != nil {
				pids = append(pids, process.PID)
			}
		}
	}
	return pids
}

// Restart kills the programs of the ready pods, as a crash would, and returns when they are ready again. There is no back-off.
func (r *Runtime) Restart(ctx context.Context) error {
	var restarted []*pod
	for _, p := range r.all() {
		if p.isReady() {
			p.restartNow()
			restarted = append(restarted, p)
		}
	}
	for _, p := range restarted {
		if !p.await(ctx, p.isReady) && ctx.Err() != nil {
			return fmt.Errorf("pod %s/%s is not ready after its restart: %w", p.Namespace, p.Name, context.Cause(ctx))
		}
	}
	return nil
}
