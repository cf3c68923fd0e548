package blackbox

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/shirou/gopsutil/v4/process"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/odhsim/odhsim/internal/image/imagetest"
)

const podsTarget = `version: 1
name: guard
implements: []
install: [pods.yaml]
images:
- {name: example.test/archive, archive: image.tar}
- {name: example.test/binary, binary: dynamic}
`

const pollingInterval = 100 * time.Millisecond

// nobody is the ordinary user that a test becomes, if it is run as root.
const nobody = 65534

// buildModule builds the tests' own program. With cgo it needs this machine's libraries, as a plain go build does.
func (u *user) buildModule(output string, cgo string) {
	u.t.Helper()
	build := exec.Command("go", "build", "-o", u.path(output), "../../../internal/pods/testdata/module")
	build.Env = append(os.Environ(), cgo)
	said, err := build.CombinedOutput()
	u.Expect(err).NotTo(HaveOccurred(), string(said))
}

// writeImage saves an image of two layers, as podman would.
func (u *user) writeImage(archive string) {
	u.t.Helper()
	u.buildModule("static", "CGO_ENABLED=0")
	config := v1.Config{Entrypoint: []string{"module"}, Env: []string{"PATH=/usr/bin", "FROM_IMAGE=yes"}}
	lower := []imagetest.File{
		{Name: "usr/bin/module", Content: u.read("static")},
		{Name: "opt/layer", Content: "lower"},
		{Name: "opt/removed"},
	}
	upper := []imagetest.File{{Name: "opt/layer", Content: "upper"}, {Name: "opt/.wh.removed"}}
	built := imagetest.New(u.t, config, lower, upper)
	u.Expect(tarball.WriteToFile(u.path(archive), name.MustParseReference("example.test/archive:v1"), built)).To(Succeed())
}

func (u *user) copyManifests() {
	manifests, err := os.ReadFile("testdata/pods.yaml")
	u.Expect(err).NotTo(HaveOccurred())
	u.write("pods.yaml", string(manifests))
}

// asOrdinaryUser hands the test's folders to nobody, with a copy of odhsim that nobody can run.
func (u *user) asOrdinaryUser(cmd *exec.Cmd) *exec.Cmd {
	u.t.Helper()
	if os.Getuid() != 0 {
		return cmd
	}
	u.Expect(exec.Command("cp", binary, u.path("odhsim")).Run()).To(Succeed())
	for _, dir := range []string{filepath.Dir(u.dir), u.temp} {
		handOver := func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }
		u.Expect(filepath.WalkDir(dir, handOver)).To(Succeed())
	}
	cmd.Path = u.path("odhsim")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}

// A guard is the Deployment of testdata/pods.yaml, as a user of kubectl sees it.
type guard struct {
	*user
	ctx context.Context
	api kubernetes.Interface
}

func (g guard) pods() []corev1.Pod {
	list, err := g.api.CoreV1().Pods("default").List(g.ctx, metav1.ListOptions{LabelSelector: "app=guard"})
	g.Expect(err).NotTo(HaveOccurred())
	return list.Items
}

// readyPod returns the name of its pod, if it has one and that is ready.
func (g guard) readyPod() string {
	pods := g.pods()
	if len(pods) != 1 || len(pods[0].Status.ContainerStatuses) == 0 || !pods[0].Status.ContainerStatuses[0].Ready {
		return ""
	}
	return pods[0].Name
}

func (g guard) container() corev1.ContainerStatus { return g.pods()[0].Status.ContainerStatuses[0] }

func (g guard) logs(options corev1.PodLogOptions) string {
	options.Container = "guard"
	text, err := g.api.CoreV1().Pods("default").GetLogs(g.pods()[0].Name, &options).DoRaw(g.ctx)
	g.Expect(err).NotTo(HaveOccurred(), string(text))
	return string(text)
}

// ask sends its webhook an object.
func (g guard) ask(objectName string) error {
	template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: objectName}}
	template.Template.Spec.Containers = []corev1.Container{{Name: "a", Image: "a"}}
	_, err := g.api.CoreV1().PodTemplates("default").Create(g.ctx, template, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

func (g guard) setMood(mood string) {
	patch := []byte(`{"data": {"mood": "` + mood + `"}}`)
	_, err := g.api.CoreV1().ConfigMaps("default").Patch(g.ctx, "settings", types.MergePatchType, patch, metav1.PatchOptions{})
	g.Expect(err).NotTo(HaveOccurred())
}

// programs returns its processes, which show this machine none of their paths.
func (g guard) programs(pod string) (found []int32) {
	all, _ := process.Processes()
	for _, p := range all {
		environment, _ := p.Environ()
		if strings.Contains(strings.Join(environment, " "), "POD="+pod) {
			found = append(found, p.Pid)
		}
	}
	return found
}

func TestAnOrdinaryUsersImagesRunAsUnderAKubeletAndDieWithOdhsim(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeImage("image.tar")
	u.buildModule("dynamic", "CGO_ENABLED="+os.Getenv("CGO_ENABLED"))
	u.copyManifests()
	session := u.launch(u.asOrdinaryUser(u.command("up", "--kubeconfig-out", "kubeconfig", "--target", u.write("target.yaml", podsTarget))))
	u.Eventually(session.Err).Should(gbytes.Say("Use it with|odhsim: "))
	config, err := clientcmd.BuildConfigFromFlags("", u.path("kubeconfig"))
	u.Expect(err).NotTo(HaveOccurred(), string(session.Err.Contents()))
	config.QPS = -1
	g := guard{user: u, ctx: t.Context(), api: kubernetes.NewForConfigOrDie(config)}
	u.SetDefaultEventuallyPollingInterval(pollingInterval)

	first := g.readyPod()
	g.expectItsOwnWorld(first)
	g.expectProbesToDecideReadiness(first)
	second := g.expectARolloutToStopIt(first)
	g.expectCrashesToRestartIt()

	third := g.expectDeletionToReplaceIt(second)
	u.Expect(g.programs(third)).To(HaveLen(1))
	session.Kill()
	u.Eventually(g.programs).WithArguments(third).Should(BeEmpty())
	u.expectNothingLeft()
}

func (g guard) expectItsOwnWorld(pod string) {
	g.Expect(strings.Split(g.logs(corev1.PodLogOptions{}), "\n")).To(ContainElements(
		"env POD="+pod, "env MOOD=ready", "env MEGABYTES=1024", "env FROM_IMAGE=yes",
		"file /shared/note: from the init container", "file /config/mood: ready", "file /login/word: open-sesame",
		"file /about/name: default", "file /opt/layer: upper",
		"open /opt/removed: no such file or directory", "open /etc/passwd: no such file or directory",
		"open $(FROM_IMAGE): no such file or directory", "open /ready: no such file or directory",
		"interfaces [lo], pid 1, uid 1234",
		"writing to the image: open /new: read-only file system",
	))
	g.Expect(g.logs(corev1.PodLogOptions{TailLines: new(int64(1))})).To(Equal("user system:serviceaccount:default:guard\n"))
	g.Eventually(g.ask).WithArguments("hello").Should(MatchError(ContainSubstring("refused by " + pod)))
}

func (g guard) expectProbesToDecideReadiness(pod string) {
	g.setMood("tired")
	g.Eventually(g.readyPod).Should(BeEmpty())
	g.setMood("ready")
	g.Eventually(g.readyPod).Should(Equal(pod))
	g.Expect(g.container().RestartCount).To(BeZero())
}

func (g guard) expectARolloutToStopIt(old string) (successor string) {
	following, err := g.api.CoreV1().Pods("default").GetLogs(old, &corev1.PodLogOptions{Container: "guard", Follow: true}).Stream(g.ctx)
	g.Expect(err).NotTo(HaveOccurred())
	defer following.Close()
	patch := []byte(`{"spec": {"template": {"metadata": {"annotations": {"rolled": "once"}}}}}`)
	_, err = g.api.AppsV1().Deployments("default").Patch(g.ctx, "guard", types.MergePatchType, patch, metav1.PatchOptions{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(gbytes.BufferReader(following)).Should(gbytes.Say("stopping"))
	g.Eventually(g.readyPod).ShouldNot(BeElementOf("", old))
	g.Expect(g.programs(old)).To(BeEmpty())
	successor = g.readyPod()
	g.Expect(g.ask("hello")).To(MatchError(ContainSubstring("refused by " + successor)))
	return successor
}

func (g guard) expectCrashesToRestartIt() {
	g.Expect(g.ask("crash")).To(MatchError(ContainSubstring("failed calling webhook")))
	g.Eventually(g.container).Should(And(HaveField("RestartCount", BeEquivalentTo(1)), HaveField("Ready", true)))
	g.Expect(g.container().LastTerminationState.Terminated.ExitCode).To(BeEquivalentTo(1))
	g.Expect(g.logs(corev1.PodLogOptions{Previous: true})).To(HaveSuffix("crashing\n"))

	g.Expect(g.ask("crash")).To(HaveOccurred())
	g.Eventually(g.container).Should(HaveField("State.Waiting", And(Not(BeNil()), HaveField("Reason", "CrashLoopBackOff"))))
	g.Expect(g.ask("hello")).To(HaveOccurred(), "no stand-in may answer for a program that is down")
}

func (g guard) expectDeletionToReplaceIt(old string) (successor string) {
	g.Expect(g.api.CoreV1().Pods("default").Delete(g.ctx, old, metav1.DeleteOptions{})).To(Succeed())
	g.Eventually(g.readyPod).ShouldNot(BeElementOf("", old))
	return g.readyPod()
}

func TestWithoutUserNamespacesImagesAreRefusedWithAdvice(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.buildModule("module", "CGO_ENABLED=0")
	u.copyManifests()
	target := u.write("target.yaml", "{version: 1, name: a, install: [pods.yaml], images: [{name: example.test/archive, binary: module}]}")
	// The limit holds only inside the namespace that this test makes for itself.
	const forbid = `echo 0 >/proc/sys/user/max_user_namespaces && exec "$0" "$@"`
	cmd := exec.Command("/bin/sh", "-c", forbid, binary, "up", "--kubeconfig-out", "kubeconfig", "--target", target)
	cmd.Dir = u.dir
	cmd.Env = u.env
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	u.Expect(u.finish(u.launch(cmd), 2)).To(ContainSubstring("apparmor_restrict_unprivileged_userns=0"))
}
