package pods

import (
	"context"
	"net/netip"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/standin"
	"github.com/odhsim/odhsim/internal/workspace"
)

// podWith returns a pod that has not been started, on a cluster that holds some objects.
func podWith(t *testing.T, spec string, objects ...client.Object) *pod {
	object := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "one", Labels: map[string]string{"app": "a", "b": "c"}}}
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(spec), &object.Spec)).To(Succeed())
	host := Host{
		Space:    &workspace.Workspace{Dir: t.TempDir()},
		Client:   fake.NewClientBuilder().WithObjects(objects...).Build(),
		StandIns: &standin.Ledger{},
	}
	p := newPod(context.Background(), &Runtime{host: host}, object, netip.MustParseAddr("10.192.0.7"))
	t.Cleanup(p.kill)
	p.update(object)
	return p
}

func settings(data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "settings"}, Data: data}
}

func TestCommandLine(t *testing.T) {
	config := v1.Config{Entrypoint: []string{"entry", "$(A)"}, Cmd: []string{"default"}}
	for _, row := range []struct{ command, args, want []string }{
		{nil, nil, []string{"entry", "$(A)", "default"}},
		{nil, []string{"--a=$(A)"}, []string{"entry", "$(A)", "--a=1"}},
		{[]string{"own"}, nil, []string{"own"}},
		{[]string{"$(A)"}, []string{"$$(A)", "$(B)", "$A", "$(A"}, []string{"1", "$(A)", "$(B)", "$A", "$(A"}},
	} {
		got := commandLine(corev1.Container{Command: row.command, Args: row.args}, config, map[string]string{"A": "1"})
		NewWithT(t).Expect(got).To(Equal(row.want))
	}
}

func TestVariablesComeFromEverySourceInOrder(t *testing.T) {
	g := NewWithT(t)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node"}}
	node.Status.Allocatable = corev1.ResourceList{"memory": resource.MustParse("2Gi")}
	login := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "login"}, Data: files{"word": []byte("open-sesame")}}
	p := podWith(t, `
nodeName: node
containers:
- name: a
  resources: {requests: {cpu: 1100m}}
  envFrom: [{prefix: S_, configMapRef: {name: settings}}, {secretRef: {name: absent, optional: true}}]
  env:
  - {name: S_B, value: $(S_A) then $(LATER)}
  - {name: LATER, valueFrom: {secretKeyRef: {name: login, key: word}}}
  - {name: UNSET, valueFrom: {configMapKeyRef: {name: settings, key: absent, optional: true}}}
  - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
  - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  - {name: CORES, valueFrom: {resourceFieldRef: {resource: requests.cpu}}}
  - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
`, settings(map[string]string{"A": "1", "B": "2"}), login, node)
	variables := map[string]string{}
	g.Expect(p.containers[0].addVariables(variables)).To(Succeed())
	g.Expect(variables).To(Equal(map[string]string{
		"S_A": "1", "S_B": "1 then $(LATER)", "LATER": "open-sesame", "APP": "a", "IP": "10.192.0.7", "CORES": "2", "MEMORY": "2048",
	}))
	g.Expect(p.inputs.secretValues()).To(ConsistOf("open-sesame"))
	g.Expect(environment("one", []string{"HOME=/home", "APP=image"}, map[string]string{"APP": "pod"})).
		To(Equal([]string{"APP=pod", "HOME=/home", "HOSTNAME=one", "PATH=" + usualPath}))
}

func TestAMissingInputWaitsForAChangeAndNotForTheClock(t *testing.T) {
	for source, message := range map[string]string{
		"{secretKeyRef: {name: absent, key: a}}":      `secrets "absent" not found`,
		"{configMapKeyRef: {name: settings, key: a}}": "couldn't find key a in ConfigMap settings",
	} {
		g := NewWithT(t)
		p := podWith(t, "containers: [{name: a, env: [{name: A, valueFrom: "+source+"}]}]", settings(nil))
		err := p.containers[0].addVariables(map[string]string{})
		g.Expect(err).To(MatchError(ContainSubstring(message)))
		g.Expect(pauseAfter(err)).To(BeNil())
		g.Expect(p.inputs.wasAskedFor("absent") || p.inputs.wasAskedFor("settings")).To(BeTrue())
	}
}
