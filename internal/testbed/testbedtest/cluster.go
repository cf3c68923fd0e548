// Package testbedtest is a cluster in memory, for quick tests of the code that drives one. It has no controllers, and its target
// is always idle. Run a test that waits in a testing/synctest bubble, where time-outs take no time.
package testbedtest

import (
	"context"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/workspace"
)

// Namespace is where sessions work.
const Namespace = "test"

// New returns a cluster that has only an API, and the server behind it. Its plane, fleet, registry and operators are nil.
func New(ctx context.Context) (*simulated.Cluster, *Server) {
	server := &Server{objects: map[string]*unstructured.Unstructured{}}
	server.Put(api.Object(api.Namespace, "", Namespace))
	server.Put(api.Object(api.Kind("v1", "ServiceAccount"), Namespace, "default"))
	target := simulated.ReferenceTarget(release.Baseline(), api.ODH)
	target.Timeout = time.Second
	info := &testbed.Info{Client: server.client(newMapper()), Release: release.Baseline(), Target: target, Log: &workspace.Log{}}
	sessions := &testbed.Sessions{
		Info:      info,
		Activity:  idle{},
		Namespace: Namespace,
		NewUndoer: func(session *testbed.Session) testbed.Undoer { return undoer{session} },
	}
	return &simulated.Cluster{Info: info, Lifetime: testbed.NewLifetime(ctx), Sessions: sessions}, server
}

// newMapper knows the kinds that tests name in steps.
func newMapper() meta.RESTMapper {
	scopes := map[schema.GroupVersionKind]meta.RESTScope{
		api.ConfigMap:            meta.RESTScopeNamespace,
		api.Pod:                  meta.RESTScopeNamespace,
		api.Kind("v1", "Secret"): meta.RESTScopeNamespace,
		api.HardwareProfile:      meta.RESTScopeNamespace,
		api.Module:               meta.RESTScopeNamespace,
		api.Notebook.Kind:        meta.RESTScopeNamespace,
		api.DataScienceCluster:   meta.RESTScopeRoot,
		api.DSCInitialization:    meta.RESTScopeRoot,
		api.PreflightValidation:  meta.RESTScopeRoot,
	}
	var versions []schema.GroupVersion
	for kind := range scopes {
		versions = append(versions, kind.GroupVersion())
	}
	mapper := meta.NewDefaultRESTMapper(versions)
	for kind, scope := range scopes {
		mapper.Add(kind, scope)
	}
	return mapper
}

type idle struct{}

func (idle) SilentFor() time.Duration                        { return time.Hour }
func (idle) NoteWork()                                       {}
func (idle) CPUSeconds(context.Context) (float64, bool)      { return 0, false }
func (idle) IsOutOfWork(context.Context, time.Duration) bool { return false }

// An undoer deletes what a session has written.
type undoer struct{ session *testbed.Session }

func (undoer) Prepare(context.Context, *testbed.Request) (bool, error) { return false, nil }
func (undoer) RestartTarget(context.Context) error                     { return nil }

func (u undoer) Undo(ctx context.Context) error {
	return u.session.RemoveCreated(ctx, func(ctx context.Context, obj *unstructured.Unstructured) error {
		return testbed.IgnoreAbsent(u.session.Client.Delete(ctx, obj))
	})
}
