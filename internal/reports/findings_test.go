package reports_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

// checked returns a result in which two clusters share one remark.
func checked(remark reports.Remark) *reports.Result {
	result := &reports.Result{Command: "check"}
	for _, name := range []string{"dev", "prod"} {
		result.Inputs = append(result.Inputs, reports.Input{Name: name, JudgedBy: "release 3"})
		c := reports.Case{Suite: name, Name: "Notebook lab", Outcome: reports.Passed, Remarks: []reports.Remark{remark}}
		result.Cases = append(result.Cases, c)
	}
	return result
}

func TestWhichRemarksFail(t *testing.T) {
	for _, test := range []struct {
		remark  reports.Remark
		strict  bool
		verdict string
	}{
		{reports.Remark{Level: reports.Error}, false, "Failed"},
		{reports.Remark{Level: reports.Error, Waiver: "why"}, true, "Passed"},
		{reports.Remark{Level: reports.Warning}, false, "Passed with warnings"},
		{reports.Remark{Level: reports.Warning}, true, "Failed"},
		{reports.Remark{Level: reports.Note}, true, "Passed"},
	} {
		onInput := checked(reports.Remark{Level: reports.Note})
		onInput.Inputs[0].Remarks = []reports.Remark{test.remark}
		for _, result := range []*reports.Result{checked(test.remark), onInput} {
			result.Strict = test.strict
			result.Settle()
			g := NewWithT(t)
			g.Expect(result.Verdict()).To(Equal(test.verdict), "%+v", test)
			g.Expect(strings.Contains(render(t, result.WriteJUnit), "<failure")).To(Equal(result.Failing()), "%+v", test)
		}
	}
}

func TestARemarkOfTheFirstResultsGetsALevel(t *testing.T) {
	g := NewWithT(t)
	var remarks []reports.Remark
	g.Expect(json.Unmarshal([]byte(`[{"finding": true}, {"finding": false}]`), &remarks)).To(Succeed())
	g.Expect(remarks).To(HaveExactElements(HaveField("Level", reports.Error), HaveField("Level", reports.Note)))
	g.Expect(json.Marshal(remarks[0])).To(ContainSubstring(`"finding":true`))
}

func TestCodeHostsGetAFindingOnceUnderALastingFingerprint(t *testing.T) {
	g := NewWithT(t)
	remark := reports.Remark{Level: reports.Error, Topic: "lost", Field: "spec.a", File: "a b.yaml", Line: 3}
	remark.PathInRepository = "x/a b.yaml"
	fingerprints := func(remark reports.Remark) []string {
		result := checked(remark)
		return regexp.MustCompile(`[0-9a-f]{32}`).FindAllString(render(t, result.WriteSARIF)+render(t, result.WriteGitLab), -1)
	}
	first := fingerprints(remark)
	g.Expect(first).To(HaveLen(2))
	g.Expect(render(t, checked(remark).WriteSARIF)).To(ContainSubstring(`"uri": "x/a%20b.yaml"`))
	g.Expect(render(t, checked(remark).WriteGitLab)).To(ContainSubstring(`"path": "x/a b.yaml"`))
	remark.Line = 30
	remark.Text = "reworded"
	g.Expect(fingerprints(remark)).To(Equal(first))
	remark.Field = "spec.b"
	g.Expect(fingerprints(remark)).NotTo(ContainElement(first[0]))
	remark.Waiver = "a reason"
	g.Expect(render(t, checked(remark).WriteSARIF)).To(ContainSubstring(`"justification": "a reason"`))
	g.Expect(render(t, checked(remark).WriteGitLab)).To(Equal("[]\n"))
}

func TestPagesLeadWithWhatNeedsActionAndKeepItText(t *testing.T) {
	g := NewWithT(t)
	result := checked(reports.Remark{Level: reports.Note, Topic: "defaulted", Text: "aside", Diff: "+ aside: 1"})
	result.Cases[1].Remarks = append(result.Cases[1].Remarks, reports.Remark{
		Level: reports.Error, Topic: "refused", File: "a.yaml", Line: 2, Text: "fault" + markup, Fix: "remedy" + markup,
		Source: reports.Excerpt{FirstLine: 1, Text: "````\nculprit"},
	})
	html := render(t, result.WriteHTML)
	markdown := render(t, result.WriteMarkdown)
	for _, page := range []string{html, markdown} {
		g.Expect(page).To(MatchRegexp(`(?s)prod.*fault.*culprit.*remedy.*<details.*aside: 1`))
	}
	g.Expect(html).NotTo(MatchRegexp(`<img|<script|\x1b`))
	g.Expect(markdown).NotTo(MatchRegexp(`[^\\]<img|[^\\]\[a|\x1b`))
	g.Expect(markdown).To(ContainSubstring("`````text\n"))
}
