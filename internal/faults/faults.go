// Package faults lists what can go wrong in a simulated cluster. The one table serves both the steps and odhsim fault.
package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/fleet"
	"github.com/odhsim/odhsim/internal/release"
)

// A Fault is one thing to make happen. It can be sent to another process.
type Fault struct {
	Name Name `json:"name"`
	// Subject is what it happens to, and Value the kernel or the fate, for those that take one.
	Subject string `json:"subject"`
	Value   string `json:"value,omitempty"`
	// Fleet is the content of the fleet that Subject names.
	Fleet []byte `json:"fleet,omitempty"`
}

// String returns the words that follow odhsim fault.
func (f Fault) String() string {
	return strings.TrimSpace(string(f.Name) + " " + f.Subject + " " + f.Value)
}

// A Name is that of a kind of fault, and of its subcommand.
type Name string

// The kinds of fault.
const (
	LoseGPU       Name = "lose-gpu"
	LosePlugin    Name = "lose-plugin"
	RestartPlugin Name = "restart-plugin"
	Drain         Name = "drain"
	RemoveNode    Name = "remove-node"
	BootKernel    Name = "boot-kernel"
	AddNodes      Name = "add-nodes"
	ReplaceNodes  Name = "replace-nodes"
	Image         Name = "image"
	Component     Name = "component"
	Pod           Name = "pod"
)

// The placeholders for a fault's subject.
const (
	// NodeSubject is a node, or a pool for all of its nodes.
	NodeSubject = "NODE"
	// FleetSubject is a preset or a file, whose content goes in Fault.Fleet.
	FleetSubject = "FLEET"
)

// A Kind is one row of the table.
type Kind struct {
	Name    Name
	Meaning string
	// Subject and Value are the placeholders for its arguments. Value is empty if it takes none.
	Subject, Value string
	// Words say in a step that it happens to a node.
	Words string
	// Fates are the values that it takes, if its value is a fate.
	Fates []Wording

	apply func(context.Context, Cluster, Fault) error
	// endangers says what it would do to a pod that cannot be put right again, or is empty. It is nil for a fault that never would.
	endangers func(Fault, placedPod) string
}

// A Wording is how a step asks for a fate.
type Wording struct {
	Words string
	Fate  fleet.Fate
}

// Kinds lists every fault.
var Kinds = []Kind{
	{
		Name:    LoseGPU,
		Meaning: "Make one more GPU of a node unhealthy; a pod that holds it keeps running",
		Subject: NodeSubject,
		Words:   "loses a device",
		apply:   onNodes(Nodes.FailDevice),
	},
	{
		Name:    LosePlugin,
		Meaning: "Stop a node's device plugin, so that no new pod gets a GPU there",
		Subject: NodeSubject,
		Words:   "loses its device plugin",
		apply:   onNodes(Nodes.LosePlugin),
	},
	{
		Name:    RestartPlugin,
		Meaning: "Start a node's device plugin again, with every GPU healthy",
		Subject: NodeSubject,
		Words:   "restarts its device plugin",
		apply:   onNodes(Nodes.RestartPlugin),
	},
	{
		Name:      Drain,
		Meaning:   "Cordon a node and evict its pods, as far as disruption budgets allow",
		Subject:   NodeSubject,
		Words:     "is drained",
		apply:     onNodes(Nodes.Drain),
		endangers: byEviction,
	},
	{
		Name:      RemoveNode,
		Meaning:   "Take a node away, with its pods",
		Subject:   NodeSubject,
		Words:     "goes away",
		apply:     onNodes(Nodes.Remove),
		endangers: byEviction,
	},
	{
		Name:    BootKernel,
		Meaning: "Change a node's kernel; GPUs that need a kernel module work only if it has a driver for that kernel",
		Subject: NodeSubject,
		Value:   "KERNEL",
		apply:   bootKernel,
	},
	{
		Name:      AddNodes,
		Meaning:   "Add the nodes of a preset or a fleet file",
		Subject:   FleetSubject,
		apply:     withPlan(Nodes.Add),
		endangers: byNewNodes,
	},
	{
		Name:      ReplaceNodes,
		Meaning:   "Replace all nodes with those of a preset or a fleet file",
		Subject:   FleetSubject,
		apply:     withPlan(Nodes.Use),
		endangers: byReplacement,
	},
	{
		Name:    Image,
		Meaning: "Decide what becomes of every pod with an image, now and later",
		Subject: "IMAGE",
		Value:   "FATE",
		Fates:   []Wording{{"fails to pull", fleet.FailToPull}, {"crashes", fleet.Crash}, {"works", fleet.Run}},
		apply:   setImageFate,
	},
	{
		Name:    Component,
		Meaning: "Decide what becomes of the pods of one of the platform's components",
		Subject: "COMPONENT",
		Value:   "FATE",
		Fates:   []Wording{{"crash", fleet.Crash}, {"fail to pull", fleet.FailToPull}, {"recover", fleet.Run}},
		apply:   setComponentFate,
	},
	{
		Name:      Pod,
		Meaning:   "Decide what becomes of one pod",
		Subject:   "NAMESPACE/POD",
		Value:     "FATE",
		Fates:     []Wording{{"succeeds", fleet.Succeed}, {"fails", fleet.Fail}, {"crashes", fleet.Crash}},
		apply:     setPodFate,
		endangers: byEnding,
	},
}

// Named returns a row of the table.
func Named(name Name) (Kind, error) {
	i := slices.IndexFunc(Kinds, func(kind Kind) bool { return kind.Name == name })
	if i < 0 {
		return Kind{}, fmt.Errorf("there is no fault %q", name)
	}
	return Kinds[i], nil
}

// FatesOf returns those that a kind of fault takes.
func FatesOf(name Name) []Wording {
	kind, _ := Named(name)
	return kind.Fates
}

// FateNames returns the values that the kind takes, or nil if its value is no fate.
func (k Kind) FateNames() []string {
	var names []string
	for _, wording := range k.Fates {
		names = append(names, string(wording.Fate))
	}
	return names
}

// Check returns what is wrong with a fault, as far as that shows without a cluster.
func (f Fault) Check() error {
	kind, err := Named(f.Name)
	if err != nil {
		return err
	}
	if f.Subject == "" {
		return fmt.Errorf("the %s of %s is empty", kind.Subject, f.Name)
	}
	if kind.Value != "" && f.Value == "" {
		return fmt.Errorf("the %s of %s is empty", kind.Value, f.Name)
	}
	if kind.Fates != nil && !slices.Contains(kind.FateNames(), f.Value) {
		return fmt.Errorf("%q is no fate for %s: choose from %s", f.Value, f.Name, strings.Join(kind.FateNames(), ", "))
	}
	if kind.Subject == FleetSubject {
		_, err = fleet.Parse(f.Subject, f.Fleet)
	}
	return err
}

// Nodes is what faults do to a fleet.
type Nodes interface {
	Use(ctx context.Context, plan fleet.Plan) error
	Add(ctx context.Context, plan fleet.Plan) error
	FailDevice(ctx context.Context, nodeOrPool string) error
	LosePlugin(ctx context.Context, nodeOrPool string) error
	RestartPlugin(ctx context.Context, nodeOrPool string) error
	Drain(ctx context.Context, nodeOrPool string) error
	Remove(ctx context.Context, nodeOrPool string) error
	SetKernel(ctx context.Context, nodeOrPool, kernel string) error
	SetImageFate(ctx context.Context, image string, fate fleet.Fate) error
	SetPodFate(ctx context.Context, pod client.Object, fate fleet.Fate) error
}

// A Cluster is where faults happen.
type Cluster struct {
	Nodes  Nodes
	Client client.Reader
}

// Apply makes a fault happen, and does not remember it.
func (c Cluster) Apply(ctx context.Context, fault Fault) error {
	kind, err := Named(fault.Name)
	if err != nil {
		return err
	}
	if err := fault.Check(); err != nil {
		return err
	}
	return kind.apply(ctx, c, fault)
}

func onNodes(disturb func(Nodes, context.Context, string) error) func(context.Context, Cluster, Fault) error {
	return func(ctx context.Context, c Cluster, f Fault) error { return disturb(c.Nodes, ctx, f.Subject) }
}

func withPlan(use func(Nodes, context.Context, fleet.Plan) error) func(context.Context, Cluster, Fault) error {
	return func(ctx context.Context, c Cluster, f Fault) error {
		plan, err := fleet.Parse(f.Subject, f.Fleet)
		if err != nil {
			return err
		}
		return use(c.Nodes, ctx, plan)
	}
}

func bootKernel(ctx context.Context, c Cluster, f Fault) error {
	return c.Nodes.SetKernel(ctx, f.Subject, f.Value)
}

func setImageFate(ctx context.Context, c Cluster, f Fault) error {
	return c.Nodes.SetImageFate(ctx, f.Subject, fleet.Fate(f.Value))
}

// setComponentFate gives the fate to the main image of each of the component's Deployments.
func setComponentFate(ctx context.Context, c Cluster, f Fault) error {
	// A key may stand for different kinds in different releases, and only one of them is deployed.
	names := []string{f.Subject}
	for _, described := range release.All() {
		for _, component := range described.Components {
			if component.Key == f.Subject {
				names = append(names, component.Name())
			}
		}
	}
	var deployments appsv1.DeploymentList
	if err := c.Client.List(ctx, &deployments, client.HasLabels{api.PartOfLabel}); err != nil {
		return fmt.Errorf("listing the components' Deployments: %w", err)
	}
	found := false
	for _, deployment := range deployments.Items {
		if !slices.Contains(names, deployment.Labels[api.PartOfLabel]) {
			continue
		}
		found = true
		mainImage := deployment.Spec.Template.Spec.Containers[0].Image
		if err := c.Nodes.SetImageFate(ctx, mainImage, fleet.Fate(f.Value)); err != nil {
			return err
		}
	}
	if !found {
		return fmt.Errorf("no component %q has a Deployment on this cluster", f.Subject)
	}
	return nil
}

func setPodFate(ctx context.Context, c Cluster, f Fault) error {
	namespace, name, _ := strings.Cut(f.Subject, "/")
	if namespace == "" || name == "" {
		return fmt.Errorf("%q names no pod: write NAMESPACE/POD", f.Subject)
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	return c.Nodes.SetPodFate(ctx, pod, fleet.Fate(f.Value))
}
