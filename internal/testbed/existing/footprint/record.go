// Package footprint takes back what a run has done to an existing cluster, and what the operator has done in answer.
//
// Such a cluster gives us no audit log, and others use it meanwhile. So objects are told apart by their age, their owners
// and their field managers, and whatever is in doubt stays. The record of how things were is kept on the cluster, where it
// outlasts a run that is killed.
package footprint

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/install"
)

// Manager is the field manager of all that odhsim writes to an existing cluster.
const Manager = "odhsim-run"

const (
	namespacesKey       = "namespaces.json.gz"
	heartbeatAnnotation = "odhsim.io/heartbeat"
	heartbeatPeriod     = 2 * time.Second
	// silenceOfTheDead is how long a record must go without a heartbeat for its run to count as killed.
	silenceOfTheDead = 15 * time.Second
)

var recordKey = client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "odhsim-undo"}

// ErrBusy is returned when a run that is still alive has the cluster.
var ErrBusy = errors.New("another odhsim run is writing to the cluster")

// A Cluster is an existing cluster that may be written to.
type Cluster struct {
	// Config and Client must write as Manager.
	Config *rest.Config
	Client client.WithWatch
	// Timeout is how long the operator may take to let go of an object, and Settle how long to answer a change.
	Timeout time.Duration
	Settle  time.Duration
	// Warn is told of each thing that cannot be put back.
	Warn func(string)
	// Fail is called if another run takes the record, as it may from one that has been suspended.
	Fail func(error)
}

// A Record says how a cluster was before a run. There is at most one on a cluster.
type Record struct {
	cluster Cluster
	stored  *corev1.ConfigMap
	// namespaces has the platform's labels and annotations on each namespace that had any.
	namespaces map[types.UID]marks
	// lastAlive is when a killed run was last heard from. It is zero for our own record.
	lastAlive     time.Time
	stopHeartbeat func()
}

// Exists reports whether a run has its record on the cluster. One that we may not read counts as none.
func Exists(ctx context.Context, c client.Client) bool {
	var stored corev1.ConfigMap
	return c.Get(ctx, recordKey, &stored) == nil
}

// Begin records how the cluster is. The caller must call PutBack.
func Begin(ctx context.Context, cluster Cluster) (*Record, error) {
	var namespaces corev1.NamespaceList
	if err := cluster.Client.List(ctx, &namespaces); err != nil {
		return nil, fmt.Errorf("recording the cluster's namespaces: %w", err)
	}
	r := &Record{cluster: cluster, namespaces: map[types.UID]marks{}}
	for _, namespace := range namespaces.Items {
		if found := marksOf(namespace.ObjectMeta); len(found) > 0 {
			r.namespaces[namespace.UID] = found
		}
	}
	packed, err := pack(r.namespaces)
	if err != nil {
		return nil, err
	}
	r.stored = &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: recordKey.Namespace, Name: recordKey.Name},
		BinaryData: map[string][]byte{namespacesKey: packed},
	}
	// An interruption must not lose the answer, or the record would stay.
	sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), cluster.Timeout)
	defer cancel()
	err = cluster.Client.Create(sending, r.stored)
	if apierrors.IsAlreadyExists(err) {
		return nil, ErrBusy
	}
	if err != nil {
		return nil, fmt.Errorf("storing the record of the cluster in ConfigMap %s: %w", recordKey, err)
	}
	r.startHeartbeat(ctx)
	// Timestamps have whole seconds, and all that the run makes must be dated later than the record.
	if err := await.Pause(ctx, time.Second); err != nil {
		// Nothing has been written yet, so there is nothing to put back.
		removing, cancel := context.WithTimeout(context.WithoutCancel(ctx), cluster.Timeout)
		defer cancel()
		return nil, errors.Join(err, r.remove(removing))
	}
	return r, nil
}

// Recover puts back what a killed run has left, if there was one.
func Recover(ctx context.Context, cluster Cluster) error {
	r := &Record{cluster: cluster, stored: &corev1.ConfigMap{}}
	err := cluster.Client.Get(ctx, recordKey, r.stored)
	// A user who may not read the record has no right to clean up either.
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("looking for the record of an earlier run: %w", err)
	}
	if err := unpack(r.stored.BinaryData[namespacesKey], &r.namespaces); err != nil {
		return fmt.Errorf("ConfigMap %s is not a record of odhsim's: %w", recordKey, err)
	}
	cluster.Warn(fmt.Sprintf("an earlier run has not cleaned up; it counts as dead once it has been silent for %v", silenceOfTheDead))
	// One heartbeat proves nothing, since it may have been on its way when the run was killed.
	for heartbeats := 0; r.awaitHeartbeat(ctx); heartbeats++ {
		if heartbeats > 0 {
			return ErrBusy
		}
	}
	r.lastAlive = lastWrite(r.stored.ObjectMeta)
	// This conflicts if the run has sent a heartbeat meanwhile, or if another has taken over.
	err = r.beat(ctx, map[string]any{"resourceVersion": r.stored.ResourceVersion})
	if apierrors.IsConflict(err) {
		return ErrBusy
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	r.startHeartbeat(ctx)
	return r.PutBack(ctx)
}

// awaitHeartbeat reports whether the record changes before its owner counts as dead, and keeps the changed one.
func (r *Record) awaitHeartbeat(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, silenceOfTheDead)
	defer cancel()
	record := await.Query{Kind: api.ConfigMap, Namespace: recordKey.Namespace, Name: recordKey.Name}
	err := await.Until(ctx, r.cluster.Client, record, await.One(func(seen *unstructured.Unstructured) error {
		if seen.GetResourceVersion() == r.stored.ResourceVersion {
			return errors.New("it has not changed")
		}
		return api.Reshape(seen, r.stored)
	}))
	if err != nil {
		// A watch that could not be had has shown nothing, so the time must pass all the same.
		<-ctx.Done()
	}
	return err == nil
}

func lastWrite(obj metav1.ObjectMeta) time.Time {
	last := obj.CreationTimestamp.Time
	for _, entry := range obj.ManagedFields {
		if entry.Manager == Manager && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// beat shows that the record has a living owner. metadata holds what must be true of the record.
func (r *Record) beat(ctx context.Context, metadata map[string]any) error {
	manager := Manager
	if !r.lastAlive.IsZero() {
		// Under another name, it leaves the time of the killed run's last heartbeat as it is.
		manager += "-recovery"
	}
	metadata["annotations"] = map[string]string{heartbeatAnnotation + "-" + manager: time.Now().UTC().Format(time.RFC3339Nano)}
	patch := install.MergePatch(map[string]any{"metadata": metadata})
	return r.cluster.Client.Patch(ctx, r.stored.DeepCopy(), patch, client.FieldOwner(manager))
}

// startHeartbeat goes on after ctx ends, since an interrupted run still cleans up.
func (r *Record) startHeartbeat(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r.stopHeartbeat = cancel
	go func() {
		for await.Pause(ctx, heartbeatPeriod) == nil {
			if r.beat(ctx, map[string]any{"uid": r.stored.UID}) == nil {
				continue
			}
			if err := r.checkHeld(ctx); errors.Is(err, errLost) && ctx.Err() == nil {
				r.cluster.Fail(err)
				return
			}
		}
	}()
}

var errLost = fmt.Errorf("the record in ConfigMap %s has gone, so this run cannot put the cluster back", recordKey)

func (r *Record) checkHeld(ctx context.Context) error {
	var live corev1.ConfigMap
	err := r.cluster.Client.Get(ctx, recordKey, &live)
	if apierrors.IsNotFound(err) || err == nil && live.UID != r.stored.UID {
		return errLost
	}
	return err
}

// pack compresses, since a ConfigMap holds only 1 MiB.
func pack(namespaces map[types.UID]marks) ([]byte, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if err := json.NewEncoder(writer).Encode(namespaces); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

func unpack(packed []byte, namespaces *map[types.UID]marks) error {
	const mostUnpacked = 64 << 20
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(reader, mostUnpacked)).Decode(namespaces)
}
