package standin

import (
	"context"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
)

var (
	platform = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "platform", UID: "1"}}
	owners   = []metav1.OwnerReference{*metav1.NewControllerRef(platform, corev1.SchemeGroupVersion.WithKind("Namespace"))}
	widget   = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "default-widget", OwnerReferences: owners}}
	widgets  = schema.GroupResource{Resource: "widgets"}
)

func account(name string) client.Object {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: name, OwnerReferences: owners}}
}

func deployment(account, image string, ready int32) client.Object {
	made := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: account}}
	made.Spec.Template.Spec = corev1.PodSpec{ServiceAccountName: account, Containers: []corev1.Container{{Image: image}}}
	made.Status.ReadyReplicas = ready
	return made
}

// modulesAmong returns a stand-in on a cluster where the account "operator" alone may report, and only on that one object.
func modulesAmong(objects ...client.Object) *Modules {
	review := func(_ context.Context, _ client.WithWatch, obj client.Object, _ ...client.CreateOption) error {
		asked := obj.(*authorizationv1.SubjectAccessReview)
		asked.Status.Allowed = asked.Spec.User == "system:serviceaccount:apps:operator" && asked.Spec.ResourceAttributes.Name == widget.Name
		return nil
	}
	return &Modules{
		Runs:   func(pod *corev1.PodSpec) bool { return pod.Containers[0].Image == "given" },
		client: fake.NewClientBuilder().WithObjects(objects...).WithInterceptorFuncs(interceptor.Funcs{Create: review}).Build(),
		given:  map[schema.GroupResource]bool{},
	}
}

func TestAStandInAnswersOnlyForAnOperatorThatIsPlayed(t *testing.T) {
	operator := account("operator")
	for name, row := range map[string]struct {
		objects  []client.Object
		programs []string
		want     bool
	}{
		"played":                  {[]client.Object{platform, operator, deployment("operator", "other", 1)}, nil, true},
		"played, and down":        {[]client.Object{platform, operator, deployment("operator", "other", 0)}, nil, false},
		"given":                   {[]client.Object{platform, operator, deployment("operator", "given", 1)}, nil, false},
		"not yet deployed":        {[]client.Object{platform, operator}, nil, false},
		"beside a given module":   {[]client.Object{platform, account("another"), deployment("another", "given", 1)}, nil, true},
		"going with its platform": {nil, nil, false},
		"run as a process":        {[]client.Object{platform}, []string{"system:serviceaccount:apps:operator"}, false},
	} {
		modules := modulesAmong(row.objects...)
		modules.Programs = row.programs
		got, err := modules.isOurs(t.Context(), widget, widgets)
		if err != nil || got != row.want {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestAGivenModuleGetsNoStandInWhileItsAccountIsMissing(t *testing.T) {
	modules := modulesAmong(platform, account("operator"), deployment("operator", "given", 1))
	_, _ = modules.isOurs(t.Context(), widget, widgets)
	modules.client = modulesAmong(platform).client
	if ours, err := modules.isOurs(t.Context(), widget, widgets); ours || err != nil {
		t.Errorf("got %v, %v", ours, err)
	}
}
