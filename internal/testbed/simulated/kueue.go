package simulated

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/kueue"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/workspace"
)

// newKueue starts nothing. Kueue runs only once it is installed.
func (c *Cluster) newKueue(ctx context.Context, space *workspace.Workspace) *kueue.Installation {
	return &kueue.Installation{Host: kueue.Host{
		Lifetime: ctx,
		Space:    space,
		Plane:    c.Plane,
		Client:   c.Client,
		Config:   c.Config,
		Binary:   c.ownBinary,
		Warn:     c.options.Warn,
		Fail:     c.End,
	}}
}

// ownBinary finds odhsim's binary, or builds it if the assets are someone else's.
func (c *Cluster) ownBinary(ctx context.Context) (string, error) {
	if c.options.Binary != "" {
		return filepath.Abs(c.options.Binary)
	}
	exported := filepath.Join(c.options.Assets, controlplane.BinaryName)
	if _, err := os.Stat(exported); err == nil {
		return filepath.Abs(exported)
	}
	return controlplane.BuildBinary(ctx)
}

// firstKueueCRDs returns Kueue's CRDs if the cluster starts with it, so that no stand-in has to be replaced.
func (c *Cluster) firstKueueCRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	isKueue := func(prerequisite openshift.Prerequisite) bool { return prerequisite.Package == kueue.Package }
	if !slices.ContainsFunc(c.options.Prerequisites, isKueue) {
		return nil, nil
	}
	return kueue.CRDs(c.Plane.Network.Authority.Bundle)
}

// settleKueue leaves no Workload of the session's to hold quota in the next. The sweep may have removed Kueue's own Deployment.
func (u *undoer) settleKueue(ctx context.Context) error {
	if err := u.cluster.kueue.Tidy(ctx); err != nil {
		return err
	}
	if !u.cluster.kueue.IsRunning() {
		return nil
	}
	return u.WaitUntilIdle(ctx)
}
