package target

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/manifest"
)

const (
	certManagerGroup     = "cert-manager.io"
	certManagerInjection = "cert-manager.io/inject-ca-from"
)

// withoutCertManager asks the service CA for what the objects ask of cert-manager, which does not run here.
func withoutCertManager(objects []manifest.Object) []manifest.Object {
	isCertManagers := func(obj manifest.Object) bool { return obj.GroupVersionKind().Group == certManagerGroup }
	for _, obj := range objects {
		if isCertManagers(obj) && obj.GetKind() == "Certificate" {
			askServiceCA(obj, objects)
		}
		if obj.GetAnnotations()[certManagerInjection] != "" {
			annotate(obj, api.InjectCAAnnotation, "true")
		}
	}
	return slices.DeleteFunc(objects, isCertManagers)
}

// askServiceCA finds the Service that a Certificate is for, and has its certificate put in the same Secret.
func askServiceCA(certificate manifest.Object, objects []manifest.Object) {
	hosts, _, _ := unstructured.NestedStringSlice(certificate.Object, "spec", "dnsNames")
	secret, _, _ := unstructured.NestedString(certificate.Object, "spec", "secretName")
	for _, obj := range objects {
		host := obj.GetName() + "." + obj.GetNamespace() + ".svc"
		if obj.GetKind() == "Service" && slices.Contains(hosts, host) {
			annotate(obj, api.ServingCertAnnotation, secret)
		}
	}
}

func annotate(obj manifest.Object, key, value string) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), map[string]string{key: value}))
}
