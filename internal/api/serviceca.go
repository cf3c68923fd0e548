package api

// The annotations that ask OpenShift's service CA for something.
const (
	// ServingCertAnnotation names the Secret that is to hold a Service's certificate.
	ServingCertAnnotation = "service.beta.openshift.io/serving-cert-secret-name"
	// InjectCAAnnotation asks for the authority's own certificate, so that those can be trusted.
	InjectCAAnnotation = "service.beta.openshift.io/inject-cabundle"
)
