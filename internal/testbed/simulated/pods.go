package simulated

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/image"
	"github.com/odhsim/odhsim/internal/pods"
	"github.com/odhsim/odhsim/internal/sandbox"
	"github.com/odhsim/odhsim/internal/standin"
	"github.com/odhsim/odhsim/internal/target"
	"github.com/odhsim/odhsim/internal/workspace"
)

// prepareImages lays out those that the target gives.
func (c *Cluster) prepareImages(space *workspace.Workspace) error {
	for _, file := range c.options.filesWithImages() {
		for i, given := range file.Images {
			prepared, err := image.Prepare(given.Source(), space.Path("images", strconv.Itoa(len(c.Pods.Images))))
			if err != nil {
				return file.ErrorAt("images "+strconv.Itoa(i), "%v", err)
			}
			c.Pods.Images = append(c.Pods.Images, prepared)
		}
	}
	return nil
}

func (o Options) filesWithImages() []*target.File {
	hasNone := func(file *target.File) bool { return file == nil || len(file.Images) == 0 }
	return slices.DeleteFunc([]*target.File{o.File, o.Successor}, hasNone)
}

// routeServices has each Service answered by the programs behind it, or else by a stand-in.
func (c *Cluster) routeServices(ctx context.Context) {
	network := c.Plane.Network
	standIn := network.HTTPS(ctx, standin.Services(&c.StandIns))
	network.RouteRest(func(conn net.Conn, address string, port int) {
		if !c.Pods.Answer(ctx, conn, address, port) {
			standIn(conn)
		}
	})
	network.RouteKubelets(network.HTTPS(ctx, c.Pods.KubeletAPI()))
}

// startPods has no way round a missing sandbox, since a pod's program would see all of this machine without one.
func (c *Cluster) startPods(ctx context.Context, space *workspace.Workspace, enclosure *sandbox.Sandbox, noSandbox error) error {
	if noSandbox == nil {
		trying, cancel := context.WithTimeout(ctx, c.Target.Timeout)
		defer cancel()
		noSandbox = enclosure.CheckPods(trying, space, space.Path("trial-pod"))
	}
	if errors.Is(noSandbox, errors.ErrUnsupported) {
		return fmt.Errorf("the target's images cannot run: %w", noSandbox)
	}
	if noSandbox != nil {
		return fmt.Errorf("the target's images cannot run, since pods get no namespaces here: %w\n%s", noSandbox, sandbox.Advice)
	}
	return c.Pods.Start(ctx, pods.Host{
		Space:    space,
		Plane:    c.Plane,
		Sandbox:  enclosure,
		Client:   c.Client,
		HasFault: c.Fleet.HasFault,
		StandIns: &c.StandIns,
		Log:      c.Log,
		Fail:     c.End,
	})
}

// addModuleStandIns is for a target that is the platform. The reference has modules of its own.
func (c *Cluster) addModuleStandIns(mgr manager.Manager, members []member) error {
	if !c.HasOwnModules() {
		return nil
	}
	c.standsInForModules = true
	modules := &standin.Modules{Ledger: &c.StandIns, Components: c.Release.Components, Runs: c.Pods.Runs}
	for _, m := range members {
		if m.program != nil && !m.servesKindOf(api.ProjectODH) {
			modules.Programs = append(modules.Programs, controlplane.ServiceAccountUser(m.Namespace, m.Name))
		}
	}
	return modules.AddTo(mgr)
}
