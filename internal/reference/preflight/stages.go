package preflight

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		reason := fmt.Sprintf("failed to process kernel mapping in the module %s for kernel version %s", module.Name, kernel)
		return &check{entry: entry, reason: reason}
	}
	return &check{entry: entry, driver: resolved}
}

func (c *check) recordVerdict() {
	if !c.verified {
		c.entry.StatusReason = c.reason
		return
	}
	c.entry.VerificationStatus = metav1.ConditionTrue
	c.entry.StatusReason = "Verification successful (" + c.reason + "), this Module will not be verified again in this Preflight CR"
}

func (c *check) recordLastStage() {
	if c.verified {
		c.entry.VerificationStage = v1beta2.StageDone
	} else {
		c.entry.VerificationStage = v1beta2.StageRequeued
	}
}

func (c *check) needsBuild() bool {
	return !c.hasImage && c.driver.Build != nil
}

// needsSigning is false until the build, if there is one, has succeeded.
func (c *check) needsSigning() bool {
	built := c.driver.Build == nil || c.verified
	return !c.hasImage && c.driver.Sign != nil && built
}

var stages = []struct {
	name    v1beta2.Stage
	applies func(*check) bool
	run     func(context.Context, *pass, *check)
}{
	{v1beta2.StageImage, func(*check) bool { return true }, checkImage},
	{v1beta2.StageBuild, (*check).needsBuild, build.run},
	{v1beta2.StageSign, (*check).needsSigning, sign.run},
}

func checkImage(ctx context.Context, p *pass, c *check) {
	if err := p.findKernelModule(ctx, c.driver); err != nil {
		c.reason = err.Error()
		return
	}
	c.hasImage = true
	c.verified = true
	c.reason = "image accessible and verified"
}

// findKernelModule returns nil if the driver's image can be pulled and holds the module for its kernel.
func (p *pass) findKernelModule(ctx context.Context, d *driver.Driver) error {
	layers, err := d.Layers(ctx, p.registry)
	if err != nil {
		return err
	}
	if secret := d.Module.Spec.ImageRepoSecret; secret != nil {
		key := client.ObjectKey{Namespace: d.Module.Namespace, Name: secret.Name}
		if err := p.read(ctx, "Secret", key, &corev1.Secret{}); err != nil {
			return d.Inaccessible()
		}
	}
	image := d.ContainerImage
	byTag := !strings.Contains(image, "@")
	// The registry's address always has a port, so every image that is named by a tag meets the defect.
	if len(layers) > 0 && byTag && p.defects.Hit(defects.TaggedImageWithPort, "name %s by digest", image) {
		return fmt.Errorf("image %s, layer %s is inaccessible", image, layers[0].DigestStr())
	}
	return d.Search(ctx, p.registry, layers)
}
