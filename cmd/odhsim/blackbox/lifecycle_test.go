package blackbox

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/odhsim/odhsim/internal/controlplane"
)

const waitsForEver = `Feature: Waiting
  Scenario: Done at once
    Then the Namespace "default" exists
  Scenario: Never done
    Given I allow 600 seconds for each expectation
    Then the Namespace "never" exists
`

func kubeconfigFor(server string) string {
	return "apiVersion: v1\nkind: Config\ncurrent-context: mine\nclusters: [{name: mine, cluster: {server: '" + server + "'}}]\n" +
		"contexts: [{name: mine, context: {cluster: mine}}]\n"
}

func TestUpIsPrivateAndIgnoresTheAmbientCluster(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var requests atomic.Int32
	ambient := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer ambient.Close()
	u.env = append(u.env, "KUBECONFIG="+u.path(u.write("ambient", kubeconfigFor(ambient.URL))), "USE_EXISTING_CLUSTER=true",
		"HTTP_PROXY="+ambient.URL, "HTTPS_PROXY="+ambient.URL, "KUBEBUILDER_ASSETS=/nowhere")

	u.Expect(u.run(2, "up", "--kubeconfig-out", "ambient")).To(ContainSubstring("odhsim did not write"))
	session := u.up()

	workspaces, _ := filepath.Glob(filepath.Join(u.temp, "*"))
	u.Expect(workspaces).To(HaveLen(1))
	for _, path := range []string{workspaces[0], u.path("kubeconfig")} {
		u.Expect(os.Stat(path)).To(WithTransform(func(info os.FileInfo) os.FileMode { return info.Mode() & 0o077 }, BeZero()), path)
	}
	listening := map[string]string{}
	for name, p := range u.processes() {
		sockets, _ := p.Connections()
		for _, socket := range sockets {
			if socket.Status == "LISTEN" {
				listening[name] += socket.Laddr.IP
			}
		}
	}
	u.Expect(listening).To(Equal(map[string]string{"kube-apiserver": "127.0.0.1"}))

	u.Expect(u.run(0, "list")).To(MatchRegexp(`odh +foreground`))
	u.run(0, "down")
	u.Expect(u.finish(session, 0)).To(HavePrefix("Ready in"))
	u.Expect(u.path("kubeconfig")).NotTo(BeAnExistingFile())
	u.Expect(u.read("ambient")).To(Equal(kubeconfigFor(ambient.URL)))
	u.Expect(requests.Load()).To(BeZero())
}

func TestTwoRunsAtOnceEndCleanlyHoweverTheyEnd(t *testing.T) {
	t.Parallel()
	interrupted := newUser(t)
	killed := newUser(t)
	first := interrupted.start("run", interrupted.write("a.feature", waitsForEver))
	second := killed.start("run", killed.write("a.feature", waitsForEver))
	for _, session := range []*gexec.Session{first, second} {
		interrupted.Eventually(session.Err).Should(gbytes.Say(`\[1/2\] passed`))
	}
	killed.Expect(killed.processes()).To(HaveKey("etcd"))

	interrupted.Expect(interrupted.finish(first.Interrupt(), 2)).To(ContainSubstring("interrupted"))
	result := interrupted.result("odhsim-report")
	interrupted.Expect(result.Incomplete).To(Equal("interrupted"))
	interrupted.Expect(result.Cases[0].Name).To(Equal("Done at once"))
	interrupted.Expect(interrupted.read("odhsim-report/junit.xml")).To(ContainSubstring("incomplete: interrupted"))
	interrupted.expectNothingLeft()

	second.Kill()
	killed.expectNothingLeft()
}

func TestOtherBinariesAreUsedAndAFailedStartShowsTheirLog(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	assets := strings.TrimSpace(u.run(0, "assets", "with space"))
	u.Expect(u.run(2, "run", "--assets", assets, "--openshift", "4.20")).To(ContainSubstring("choose from 4.21, 4.22, 5.0"))
	u.Expect(os.Remove(filepath.Join(assets, "kube-apiserver"))).To(Succeed())
	u.Expect(u.run(2, "run", "--assets", assets)).To(ContainSubstring("kube-apiserver"))

	const tellsVersion = "#!/bin/sh\n[ \"$1\" = --version ] && echo Kubernetes v1.33.4 && exit\n"
	stack := strings.Repeat("printf 'main.main()\\n\\tmain.go:1 +0x1\\n' >&2\n", 20)
	u.write("with space/kube-apiserver", tellsVersion+"echo no such flag >&2\n"+stack+"exit 1\n")
	u.Expect(u.run(2, "run", "--assets", assets, "--openshift", "4.21")).To(ContainSubstring("choose from 4.19, 4.20"))
	u.Expect(u.run(2, "run", "--assets", assets)).To(ContainSubstring("kube-apiserver stopped as it started; its log ends:\nno such flag"))
	u.Expect(u.run(2, "assets", "with space")).To(ContainSubstring("is not one of odhsim's links"))
}

func TestTheLinkedKubernetesIsTheOneThatVersionsAreChosenFor(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Expect(u.run(0, "version")).To(ContainSubstring("emulated by v1.%d.", controlplane.BuiltInMinor))
}

func TestALiveKubeconfigIsKeptAndAKilledRunsIsReplaced(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	expectRefusals := func() {
		u.Expect(u.run(2, "up", "--kubeconfig-out", "out/kubeconfig")).To(ContainSubstring("is in use"))
		u.Expect(u.run(2, "run", "--keep", "--out", "out")).To(ContainSubstring("is in use"))
	}
	first := u.start("up", "--kubeconfig-out", "out/kubeconfig")
	u.Eventually(u.processes).Should(HaveKey("etcd"))
	expectRefusals()
	u.Eventually(first.Err).Should(gbytes.Say("Use it with"))
	written := u.read("out/kubeconfig")
	expectRefusals()
	u.Expect(u.read("out/kubeconfig")).To(Equal(written))

	<-first.Kill().Exited
	second := u.start("up", "--kubeconfig-out", "out/kubeconfig")
	u.Eventually(second.Err).Should(gbytes.Say("Use it with"))
	u.Expect(u.read("out/kubeconfig")).NotTo(Equal(written))
	u.finish(second.Terminate(), 0)
	u.Expect(os.ReadDir(u.path("out"))).To(BeEmpty())
}
