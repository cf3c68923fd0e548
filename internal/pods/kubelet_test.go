package pods

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/odhsim/odhsim/internal/image"
)

func logOf(text string) *outputLog {
	log := &outputLog{}
	_, _ = io.WriteString(log, text)
	log.close()
	return log
}

func TestLogsTakeKubectlsOptions(t *testing.T) {
	p := podWith(t, "containers: [{name: real}, {name: played}]")
	p.runtime.pods = map[types.UID]*pod{"": p}
	program := p.containers[0]
	program.image = &image.Image{}
	program.begin(nil, logOf("earlier\n"))
	program.begin(nil, logOf("one\ntwo\nthree"))
	for query, want := range map[string]string{
		"real":                                "^one\ntwo\nthree$",
		"real?follow=true&tailLines=2":        "^two\nthree$",
		"real?tailLines=0":                    "^$",
		"real?limitBytes=5":                   "^one\nt$",
		"real?previous=true":                  "^earlier\n$",
		"real?sinceTime=2999-01-01T00:00:00Z": "^$",
		"real?sinceSeconds=3600&tailLines=1":  "^three$",
		"real?timestamps=true&tailLines=1":    `^\d{4}-\S+Z three$`,
		"played":                              "is only simulated",
	} {
		response := httptest.NewRecorder()
		p.runtime.KubeletAPI().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/containerLogs/team/one/"+query, nil))
		NewWithT(t).Expect(response.Body.String()).To(MatchRegexp(want), query)
	}
}

func TestALogKeepsOnlyItsEnd(t *testing.T) {
	g := NewWithT(t)
	const flood = 2 * mostLogBytes / lineOverhead
	lines, next, _ := logOf(strings.Repeat("\n", flood) + "last").from(0)
	g.Expect(next).To(Equal(flood + 1))
	g.Expect(len(lines)).To(BeNumerically("<", flood/2))
	g.Expect(lines[len(lines)-1].text).To(Equal("last"))
}
