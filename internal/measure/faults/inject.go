package faults

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// A meddling stands between the reference and the API server.
type meddling func(*http.Request, http.RoundTripper) (*http.Response, error)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// writes stands for the methods that change something, in a pattern for "METHOD path?query".
const writes = `^(POST|PUT|PATCH) .*`

func on(pattern string, meddle meddling) simulated.Faults {
	matches := regexp.MustCompile(pattern).MatchString
	return simulated.Faults{Intercept: func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			if matches(r.Method + " " + r.URL.RequestURI()) {
				return meddle(r.Clone(r.Context()), next)
			}
			return next.RoundTrip(r)
		})
	}}
}

// swallow makes a write seem to succeed.
func swallow(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	r.URL.RawQuery += "&dryRun=All"
	if r.Method == http.MethodDelete {
		// The options in the body of a deletion would override those in the query.
		r.Body = http.NoBody
		r.ContentLength = 0
		r.GetBody = nil
	}
	return next.RoundTrip(r)
}

func fail(*http.Request, http.RoundTripper) (*http.Response, error) {
	return nil, errors.New("a seeded fault")
}

// seeNothing makes a watch see nothing.
func seeNothing(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	r.URL.RawQuery = "labelSelector=odhsim.io%2Fnothing&" + r.URL.RawQuery
	return next.RoundTrip(r)
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.GetBody = nil
	return r
}

func rewrite(pattern, replacement string) meddling {
	expression := regexp.MustCompile(pattern)
	return func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, err
		}
		return next.RoundTrip(withBody(r, expression.ReplaceAll(body, []byte(replacement))))
	}
}

func delay(length time.Duration) meddling {
	return func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		_ = await.Pause(r.Context(), length)
		return next.RoundTrip(r)
	}
}

// echo sends a dry run of a write, which the server counts as it does any other.
func echo(r *http.Request, body []byte, next http.RoundTripper) error {
	response, err := swallow(withBody(r, body), next)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func twice(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if err := echo(r, body, next); err != nil {
		return nil, err
	}
	return next.RoundTrip(withBody(r, body))
}

// forever repeats the first write until the server has gone.
func forever() meddling {
	var once sync.Once
	return func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		body, _ := io.ReadAll(r.Body)
		once.Do(func() {
			again := r.Clone(context.WithoutCancel(r.Context()))
			go func() {
				for await.Pause(again.Context(), 20*time.Millisecond) == nil {
					if echo(again, body, next) != nil {
						return
					}
				}
			}()
		})
		return next.RoundTrip(withBody(r, body))
	}
}

// inSchema changes the fields of a kind that have this name, in one version or, if that is empty, in all.
func inSchema(kind, version, field string, change func(*apiextensionsv1.JSONSchemaProps)) simulated.Faults {
	return simulated.Faults{PatchCRD: func(crd *apiextensionsv1.CustomResourceDefinition) {
		if crd.Spec.Names.Kind != kind {
			return
		}
		chosen := *crd
		chosen.Spec.Versions = nil
		for _, served := range crd.Spec.Versions {
			if version == "" || served.Name == version {
				chosen.Spec.Versions = append(chosen.Spec.Versions, served)
			}
		}
		release.WalkSchemas(&chosen, func(name string, schema *apiextensionsv1.JSONSchemaProps) {
			if name == field {
				change(schema)
			}
		})
	}}
}

func noRules(schema *apiextensionsv1.JSONSchemaProps) { schema.XValidations = nil }

func noEnum(schema *apiextensionsv1.JSONSchemaProps) { schema.Enum = nil }

func noDefault(schema *apiextensionsv1.JSONSchemaProps) { schema.Default = nil }

func without(field string) func(*apiextensionsv1.JSONSchemaProps) {
	return func(schema *apiextensionsv1.JSONSchemaProps) { delete(schema.Properties, field) }
}

func unforced(r *http.Request, next http.RoundTripper) (*http.Response, error) {
	r.URL.RawQuery = strings.ReplaceAll(r.URL.RawQuery, "force=true", "force=false")
	return next.RoundTrip(r)
}
