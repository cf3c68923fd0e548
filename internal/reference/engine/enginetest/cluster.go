// Package enginetest gives the reference's tests a cluster in memory, which has no schemas, defaults or watches.
package enginetest

import (
	"io"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	dsciv2 "github.com/odhsim/odhsim/internal/api/dscinitialization/v2"
	infrav1 "github.com/odhsim/odhsim/internal/api/infrastructure/v1"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A Cluster holds objects for one test, and fails the test when it cannot be read or written.
type Cluster struct {
	*engine.Env
	t *testing.T
}

// Must ends the test if err is not nil.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Builder returns the builder of a fake client that has Go types for the given groups, and takes any other kind as it comes.
func Builder(t *testing.T, groups ...func(*runtime.Scheme) error) *fake.ClientBuilder {
	t.Helper()
	// The fake client adds kinds to its scheme, so it cannot share one.
	scheme := runtime.NewScheme()
	for _, add := range groups {
		Must(t, add(scheme))
	}
	return fake.NewClientBuilder().WithScheme(scheme).WithTypeConverters(managedfields.NewDeducedTypeConverter())
}

// New returns a cluster of the ODH flavour that holds objects. Every defect that has a switch is off.
func New(t *testing.T, objects ...client.Object) Cluster {
	t.Helper()
	builder := Builder(t, addNodesAndNamespaces, dsciv2.AddToScheme, infrav1.AddToScheme)
	c := builder.WithObjects(objects...).WithStatusSubresource(objects...).Build()
	env := &engine.Env{
		Client:  c,
		Cache:   c,
		Server:  c,
		Events:  &events.FakeRecorder{},
		Flavour: api.ODH,
		Release: release.Baseline(),
		Defects: defects.NewSwitches(nil, io.Discard),
	}
	Must(t, env.ReadInstallation(t.Context()))
	return Cluster{Env: env, t: t}
}

// addNodesAndNamespaces adds only the core kinds that are read by their Go type, since a large scheme slows each write.
func addNodesAndNamespaces(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Node{}, &corev1.NodeList{}, &corev1.Namespace{}, &corev1.NamespaceList{})
	return nil
}

// Playing makes it a cluster of another release, with that release's known defects on.
func (c Cluster) Playing(name string) Cluster {
	c.t.Helper()
	r, err := release.Named(name)
	Must(c.t, err)
	c.Release = r
	c.Defects = r.NewSwitches(r.Defects, io.Discard)
	return c
}

// TurnOn turns the given defects on, and the others off.
func (c Cluster) TurnOn(ids ...defects.ID) { c.Defects.Set(ids) }

// Find returns an object, or nil.
func (c Cluster) Find(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	c.t.Helper()
	obj, err := engine.Find(c.t.Context(), c.Client, kind, namespace, name)
	Must(c.t, err)
	return obj
}

// Expect fails the test unless the object exists and contains the fields that are given as YAML.
func (c Cluster) Expect(kind schema.GroupVersionKind, namespace, name, fields string) {
	c.t.Helper()
	obj := c.Find(kind, namespace, name)
	if obj == nil {
		c.t.Fatalf("there is no %s %s/%s", kind.Kind, namespace, name)
	}
	if !api.Contains(obj.Object, Parse(fields)) {
		c.t.Errorf("got %s\nwant it to contain %s", api.JSON(obj), fields)
	}
}

// ExpectAbsent fails the test if the object exists.
func (c Cluster) ExpectAbsent(kind schema.GroupVersionKind, namespace, name string) {
	c.t.Helper()
	if c.Find(kind, namespace, name) != nil {
		c.t.Errorf("the %s %s/%s exists", kind.Kind, namespace, name)
	}
}

// ExpectCondition fails the test unless the one object of a kind has the condition, with this status and message.
func (c Cluster) ExpectCondition(kind schema.GroupVersionKind, conditionType, status, message string) {
	c.t.Helper()
	obj, err := c.Singleton(c.t.Context(), kind)
	Must(c.t, err)
	got := api.StatusOf(obj).Condition(conditionType)
	if got == nil || string(got.Status) != status || got.Message != message {
		c.t.Errorf("%s is %s, want %s with message %q", conditionType, api.JSON(got), status, message)
	}
}

// Parse reads fields from YAML that a test spells out.
func Parse(text string) engine.Fields {
	fields := engine.Fields{}
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		panic(err)
	}
	// A trip through the API's JSON turns whole numbers into integers.
	var typed engine.Fields
	if err := api.Reshape(fields, &typed); err != nil {
		panic(err)
	}
	return typed
}

// Object returns an object with a UID, whose content is given as YAML.
func Object(kind schema.GroupVersionKind, namespace, name, content string) *unstructured.Unstructured {
	obj := engine.Object(kind, namespace, name, Parse(content))
	obj.SetUID(types.UID("uid-" + name))
	return obj
}

// Singleton returns the one object of a kind, under its usual name.
func Singleton(kind schema.GroupVersionKind, content string) *unstructured.Unstructured {
	return Object(kind, "", api.UsualName(kind.GroupKind()), content)
}

// DSCI returns a DSCInitialization that only names the usual namespace.
func DSCI() *unstructured.Unstructured {
	return Singleton(api.DSCInitialization, "spec: {applicationsNamespace: opendatahub}")
}

// Kind returns one of the kinds of OpenShift and its operators.
func Kind(name string) schema.GroupVersionKind { return openshift.MustAPI(name).GVK() }

// EstablishedCRD returns what makes the reference take a kind as served.
func EstablishedCRD(name string) *unstructured.Unstructured {
	kind := openshift.MustAPI(name)
	status := "status: {conditions: [{type: Established, status: 'True'}], storedVersions: [" + kind.GVK().Version + "]}"
	return Object(api.CRD, "", kind.CRDName(), status)
}

// InstalledOperator returns what makes the reference take another operator as installed.
func InstalledOperator(name, version string) *unstructured.Unstructured {
	return Object(api.OperatorCondition, "operators", name+"."+version, "{}")
}
