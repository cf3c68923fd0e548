package preflight

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/driver"
)

// A check is one Module's way through the stages.
type check struct {
	entry *v1beta2.ModuleStatus
	// driver is nil if no mapping applies.
	driver *driver.Driver
	// verified and reason are the outcome of the last stage that ran.
	verified bool
	reason   string
	hasImage bool
}

func newCheck(entry *v1beta2.ModuleStatus, module *kmm.Module, kernel string) *check {
	resolved, err := driver.Resolve(module, kernel)
	if err != nil {
		return &check{entry: entry, reason: fmt.Sprintf("failed to process kernel mapping in the module %s for kernel version %s", module.Name, kernel)}
	}
	return &check{entry: entry, driver: resolved}
}

var stages = []struct {
	name    v1beta2.Stage
	applies func(*check) bool
	run     func(context.Context, *pass, *check)
}{
	{v1beta2.StageImage, func(*check) bool { return true }, checkImage},
	{v1beta2.StageBuild, func(c *check) bool { return !c.hasImage && c.driver.Build != nil }, build.run},
	{v1beta2.StageSign, func(c *check) bool {
		return !c.hasImage && c.driver.Sign != nil && (c.driver.Build == nil || c.verified)
	}, sign.run},
}

func checkImage(ctx context.Context, p *pass, c *check) {
	image := c.driver.ContainerImage
	layers, err := c.driver.Layers(ctx, p.registry)
	if secret := c.driver.Module.Spec.ImageRepoSecret; secret != nil &&
		p.read(ctx, "Secret", client.ObjectKey{Namespace: c.entry.Namespace, Name: secret.Name}, &corev1.Secret{}) != nil {
		layers, err = nil, c.driver.Inaccessible()
	}
	if len(layers) > 0 && !strings.Contains(image, "@") && p.defects.Hit(defects.TaggedImageWithPort, "name %s by digest", image) {
		// The registry's address always has a port, so every tag meets this.
		err = fmt.Errorf("image %s, layer %s is inaccessible", image, layers[0].DigestStr())
	}
	if err == nil {
		err = c.driver.Search(ctx, p.registry, layers)
	}
	if err != nil {
		c.reason = err.Error()
		return
	}
	c.hasImage, c.verified, c.reason = true, true, "image accessible and verified"
}
