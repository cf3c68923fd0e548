package pods

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/sandbox"
)

// Answer takes a connection to a Service whose pods really run, and reports whether it is such a one. If none of its pods
// is ready, the connection is closed: no stand-in may answer for a program that is down.
func (r *Runtime) Answer(ctx context.Context, conn net.Conn, clusterIP string, port int) bool {
	if len(r.Images) == 0 {
		return false
	}
	service, err := r.serviceAt(ctx, clusterIP)
	if err == nil && service == nil {
		return false
	}
	sandbox.Splice(conn, func() (net.Conn, error) {
		if err != nil {
			return nil, err
		}
		return r.dialService(ctx, service, port)
	})
	return true
}

// serviceAt returns nil unless there is a Service at the address, and programs serve it.
func (r *Runtime) serviceAt(ctx context.Context, clusterIP string) (*corev1.Service, error) {
	var services corev1.ServiceList
	if err := r.host.Client.List(ctx, &services, client.MatchingFields{"spec.clusterIP": clusterIP}); err != nil {
		return nil, err
	}
	for _, service := range services.Items {
		served, err := r.serves(ctx, &service)
		if served || err != nil {
			return &service, err
		}
	}
	return nil, nil
}

// Serves reports whether programs are behind a Service, whether or not one is running now.
func (r *Runtime) Serves(ctx context.Context, key client.ObjectKey) (bool, error) {
	if len(r.Images) == 0 {
		return false, nil
	}
	var service corev1.Service
	if err := r.host.Client.Get(ctx, key, &service); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return r.serves(ctx, &service)
}

func (r *Runtime) serves(ctx context.Context, service *corev1.Service) (bool, error) {
	if len(r.selectedBy(service)) > 0 {
		return true, nil
	}
	templates, err := r.podTemplates(ctx, service.Namespace)
	wouldRun := func(template corev1.PodTemplateSpec) bool {
		return selects(service, template.Labels) && r.Runs(&template.Spec)
	}
	return slices.ContainsFunc(templates, wouldRun), err
}

// podTemplates returns those of a namespace's Deployments and StatefulSets, which may have no pod at the moment.
func (r *Runtime) podTemplates(ctx context.Context, namespace string) ([]corev1.PodTemplateSpec, error) {
	var deployments appsv1.DeploymentList
	if err := r.host.Client.List(ctx, &deployments, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	var sets appsv1.StatefulSetList
	if err := r.host.Client.List(ctx, &sets, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	var templates []corev1.PodTemplateSpec
	for _, deployment := range deployments.Items {
		templates = append(templates, deployment.Spec.Template)
	}
	for _, set := range sets.Items {
		templates = append(templates, set.Spec.Template)
	}
	return templates, nil
}

func selects(service *corev1.Service, podLabels map[string]string) bool {
	return len(service.Spec.Selector) > 0 && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(podLabels))
}

func (r *Runtime) selectedBy(service *corev1.Service) []*pod {
	isOther := func(p *pod) bool {
		return p.Namespace != service.Namespace || !selects(service, p.latest.Load().Labels)
	}
	return slices.DeleteFunc(r.all(), isOther)
}

func (r *Runtime) dialService(ctx context.Context, service *corev1.Service, port int) (net.Conn, error) {
	i := slices.IndexFunc(service.Spec.Ports, func(offered corev1.ServicePort) bool { return int(offered.Port) == port })
	if i < 0 {
		return nil, fmt.Errorf("the Service has no port %d", port)
	}
	for _, p := range r.selectedBy(service) {
		if p.isReady() || service.Spec.PublishNotReadyAddresses {
			return p.dial(ctx, portOf(service.Spec.Ports[i].TargetPort, slices.Concat(p.Spec.Containers, p.Spec.InitContainers)...))
		}
	}
	return nil, errors.New("the Service has no ready pod")
}
