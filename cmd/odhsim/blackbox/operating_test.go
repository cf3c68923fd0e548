package blackbox

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/status"
)

// create stands for kubectl apply, which the tests do not need to have.
func (u *user) create(kubeconfig, file string) {
	u.t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", u.path(kubeconfig))
	u.Expect(err).NotTo(HaveOccurred())
	cluster, err := client.New(config, client.Options{})
	u.Expect(err).NotTo(HaveOccurred())
	objects, err := manifest.Load(u.path(file))
	u.Expect(err).NotTo(HaveOccurred())
	for _, obj := range objects {
		u.Expect(cluster.Create(u.t.Context(), obj.Unstructured)).To(Succeed())
	}
}

func (u *user) status() status.Status {
	u.t.Helper()
	var now status.Status
	u.Expect(json.Unmarshal([]byte(u.run(0, "status", "--output", "json")), &now)).To(Succeed())
	return now
}

func TestTheWalkThroughOfOperatingIsTrue(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	defer u.run(0, "down", "--all")
	// Each look starts the binary.
	u.SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	const page = "docs/operating.md"
	u.saveFiles(page)
	var watch *gexec.Session
	for _, step := range exchangesIn(u.blocks("console", page)...) {
		line := step.command
		shown := step.shown
		switch {
		case strings.HasPrefix(line, "kubectl"):
			watch = u.start("status", "--watch", "--output", "json")
			u.Eventually(watch.Out).Should(gbytes.Say(`^{"version":1,.*"workloads":\[\]`))
			u.create("odh.kubeconfig", "work.yaml")
			u.Eventually(watch.Out).Should(gbytes.Say(`"cause":"NoFreeDevice"`))
			continue
		case line == "odhsim status":
			// A reader takes longer to type it than the cluster takes to answer the last change.
			u.Eventually(u.typed).WithArguments(line).Should(matchShown(shown))
			continue
		case line == "odhsim down":
			u.expectScenariosToLeaveTheUsersWorkAlone()
		}
		output := u.typed(line)
		if strings.HasPrefix(line, "odhsim fault") {
			// On a starved machine, the command may return before the cluster has answered. The next status waits for that.
			first, _, _ := strings.Cut(shown, "\n")
			u.Expect(output).To(HavePrefix(first + "\n"))
			u.Eventually(u.typed).WithArguments("odhsim status").Should(matchShown(amongOthers(shown)))
			continue
		}
		u.Expect(output).To(matchShown(shown))
	}
	u.Expect(u.processes()).To(BeEmpty())
	u.Expect(os.ReadDir(u.temp)).To(BeEmpty())
	u.Expect(u.path("odh.kubeconfig")).NotTo(BeAnExistingFile())
	u.Expect(u.finish(watch, 0)).To(And(ContainSubstring("its node was drained"), HaveSuffix("Cluster odh has stopped.\n")))
}

// amongOthers turns what a fault prints after its first line into what a status must hold.
func amongOthers(shown string) string {
	_, rest, _ := strings.Cut(shown, "\n")
	return "...\n" + strings.ReplaceAll(rest, "\n\n", "\n...\n") + "...\n"
}

const barePod = `
apiVersion: v1
kind: Pod
metadata: {name: bare, namespace: team}
spec: {nodeName: worker-0, containers: [{name: main, image: example.test/job}]}
`

const meddling = `Feature: Meddling
  Scenario: Harmful
    When "worker" is drained
  Scenario: Killed
    Given I allow 600 seconds for each expectation
    When "h100" restarts its device plugin
    And "l40s" goes away
    Then the Namespace "never" exists
`

func (u *user) expectScenariosToLeaveTheUsersWorkAlone() {
	u.create("odh.kubeconfig", u.write("bare.yaml", barePod))
	u.run(0, "fault", "lose-gpu", "h100")
	run := u.start("run", u.write("meddling.feature", meddling), "--cluster", "odh")
	u.Eventually(run.Err).Should(gbytes.Say("skipped: Meddling: Harmful"))
	u.Eventually(u.status).Should(HaveField("Faults", ContainElement(HaveField("Fault", "remove-node l40s"))))
	run.Kill()
	u.Eventually(u.status).Should(And(
		HaveField("Faults", ConsistOf(HaveField("Fault", "lose-gpu h100"))),
		HaveField("LostDevices", ConsistOf(HaveField("Pod", "finetune-0"))),
		HaveField("Capacity.Summary()", HavePrefix("4 of 5 pods run")),
	))
}

func TestAMachineThatLacksSomethingIsToldWhat(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// Not even root can make a folder inside a file.
	unwritable := filepath.Join(os.DevNull, "x")
	for complaint, setting := range map[string]string{
		"neither the home folder":       "export HOME=" + unwritable + " TMPDIR=" + unwritable,
		"set TMPDIR to a folder that":   "export TMPDIR=" + unwritable,
		"the limit on open files is 64": "ulimit -n 64",
	} {
		cmd := exec.Command("/bin/sh", "-c", setting+`; exec "$0" up --detach`, binary)
		cmd.Dir = u.dir
		cmd.Env = u.env
		u.Expect(u.finish(u.launch(cmd), 2)).To(And(HavePrefix("odhsim: "), ContainSubstring(complaint)))
	}
}
