// Package apidocs serves an API server's OpenAPI documents, and builds them only when they are asked for.
//
// kube-apiserver builds them as it starts and again for each new CRD, which is a third of the cost of a start. Only people's
// tools read them, such as kubectl apply and kubectl explain, so most of odhsim's clusters never need them.
package apidocs

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/emicklei/go-restful/v3"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiserver/pkg/server/mux"
	"k8s.io/kube-openapi/pkg/common"
)

// A Source is what the documents describe.
type Source struct {
	// BuiltIn holds the routes of Kubernetes' own kinds.
	BuiltIn *restful.Container
	V2      *common.Config
	V3      *common.OpenAPIV3Config
	// CRDs returns those that the cluster has now.
	CRDs func(context.Context) ([]apiextensionsv1.CustomResourceDefinition, error)
}

// AddTo has a server's mux answer for both versions of OpenAPI.
func (s Source) AddTo(server *mux.PathRecorderMux) {
	server.Handle("/openapi/v2", &document{source: s, install: s.installV2})
	v3 := &document{source: s, install: s.installV3}
	server.Handle("/openapi/v3", v3)
	server.HandlePrefix("/openapi/v3/", v3)
}

// A servedVersion is one version of a CRD that the server answers for.
type servedVersion struct {
	crd  *apiextensionsv1.CustomResourceDefinition
	name string
}

// identity changes whenever the version's description may.
func (v servedVersion) identity() string { return fmt.Sprint(v.crd.UID, v.crd.Generation, v.name) }

func sameVersions(a, b []servedVersion) bool {
	return slices.EqualFunc(a, b, func(a, b servedVersion) bool { return a.identity() == b.identity() })
}

func servedVersions(crds []apiextensionsv1.CustomResourceDefinition) []servedVersion {
	var served []servedVersion
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if version.Served && apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
				served = append(served, servedVersion{crd: &crd, name: version.Name})
			}
		}
	}
	return served
}

// An update brings a document from describing some versions of CRDs to describing others.
type update func(before, now []servedVersion) error

// A document is the handler of one version of OpenAPI.
type document struct {
	source Source
	// install describes the built-in kinds, and has a mux serve that.
	install func(*mux.PathRecorderMux) update

	mu        sync.Mutex
	handler   *mux.PathRecorderMux
	update    update
	described []servedVersion
}

func (d *document) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := d.refresh(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	d.handler.ServeHTTP(w, r)
}

func (d *document) refresh(ctx context.Context) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.handler == nil {
		d.handler = mux.NewPathRecorderMux("openapi")
		d.update = d.install(d.handler)
	}
	crds, err := d.source.CRDs(ctx)
	if err != nil {
		return fmt.Errorf("listing the CRDs: %w", err)
	}
	served := servedVersions(crds)
	if sameVersions(served, d.described) {
		return nil
	}
	err = d.update(d.described, served)
	if err != nil {
		return fmt.Errorf("describing the CRDs: %w", err)
	}
	d.described = served
	return nil
}
