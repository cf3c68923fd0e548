package preflight

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api/kmm/v1beta2"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/driver"
)

// An imageState is what is known of an image.
type imageState int

const (
	unseen imageState = iota
	needsBuild
	needsSigning
	exists
	missing
	buildFailed
	signingFailed
)

// A claim is a validation's work on one Module. KMM keeps that in a ModuleImagesConfig and a ModuleBuildSignConfig, which
// nobody else writes. Here it is in memory, so after a restart the images are pulled again.
type claim struct {
	owner types.UID
	// driver is the one that is being worked on.
	driver *driver.Driver
	// states are by image, and include those of earlier kernels.
	states map[string]imageState
}

// underPreflightName returns a driver as KMM hands it on. Its pods, labels and build arguments get the name of the
// ModuleImagesConfig in place of the Module's, and the Module's selector is lost on the way.
func underPreflightName(d *driver.Driver) *driver.Driver {
	renamed := *d
	renamed.Module = d.Module.DeepCopy()
	renamed.Module.Name += "-preflight"
	renamed.Module.Spec.Selector = nil
	return &renamed
}

// advance goes from the pull to the build and to the signing, as far as their pods have come.
func (c *claim) advance(ctx context.Context, p *pass) error {
	image := c.driver.ContainerImage
	for {
		before := c.states[image]
		var err error
		switch before {
		case unseen:
			err = c.pull(ctx, p)
		case needsBuild, buildFailed:
			err = c.run(ctx, p, build, c.afterBuild(), buildFailed)
		case needsSigning, signingFailed:
			err = c.run(ctx, p, sign, exists, signingFailed)
		}
		if err != nil || c.states[image] == before {
			return err
		}
	}
}

func (c *claim) afterBuild() imageState {
	if c.driver.Sign != nil {
		return needsSigning
	}
	return exists
}

func (c *claim) afterFailedPull() imageState {
	switch {
	case c.driver.Build != nil:
		return needsBuild
	case c.driver.Sign != nil:
		return needsSigning
	}
	return missing
}

// run follows a job's pod. One that has failed stays, and is tried again once it is deleted.
func (c *claim) run(ctx context.Context, p *pass, j job, onSuccess, onFailure imageState) error {
	pod, err := j.ensurePod(ctx, p, c.driver)
	if pod == nil || pod.DeletionTimestamp != nil {
		return err
	}
	switch pod.Status.Phase {
	case corev1.PodFailed:
		c.states[c.driver.ContainerImage] = onFailure
	case corev1.PodSucceeded:
		c.states[c.driver.ContainerImage] = onSuccess
		return client.IgnoreNotFound(p.Delete(ctx, pod))
	}
	return nil
}

const (
	imageOwnerLabel = prefix + "image-owner"
	// A pull pod is either given up at its first failure, or left to try until it succeeds.
	pullOnce         = "one-time-pull"
	pullUntilSuccess = "until-success"
)

// pull starts a pod with the image, and takes the answer from how it fares.
func (c *claim) pull(ctx context.Context, p *pass) error {
	module := c.driver.Module
	image := c.driver.ContainerImage
	pods, err := p.ownPods(ctx, module.Namespace, map[string]string{imageOwnerLabel: module.Name})
	if err != nil {
		return err
	}
	started := false
	for _, pod := range pods {
		isCurrent := pod.Spec.Containers[0].Image == image
		if isCurrent {
			started = true
			c.states[image] = c.stateShownBy(p, &pod)
		}
		if isCurrent && c.states[image] == unseen {
			continue
		}
		err = p.Delete(ctx, &pod)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if started {
		return nil
	}
	return p.Create(ctx, c.pullPod(p))
}

func (c *claim) stateShownBy(p *pass, pod *corev1.Pod) imageState {
	switch {
	case pod.Status.Phase == corev1.PodSucceeded:
		return exists
	case !failsToPull(pod):
		return unseen
	case pod.Labels[v1beta2.PullPodLabel] == pullUntilSuccess:
		p.defects.Hit(defects.MissingImageWaits, "image %s does not exist", c.driver.ContainerImage)
		return unseen
	}
	return c.afterFailedPull()
}

func failsToPull(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	if len(statuses) == 0 || statuses[0].State.Waiting == nil {
		return false
	}
	reason := statuses[0].State.Waiting.Reason
	return reason == "ImagePullBackOff" || reason == "ErrImagePull"
}

func (c *claim) pullPod(p *pass) *corev1.Pod {
	module := c.driver.Module
	pullType := pullOnce
	if c.afterFailedPull() == missing && p.defects.On(defects.MissingImageWaits) {
		pullType = pullUntilSuccess
	}
	container := corev1.Container{Name: "puller", Image: c.driver.ContainerImage, Command: []string{"/bin/sh", "-c", "exit 0"}}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName:    module.Name + "-pull-pod-",
			Namespace:       module.Namespace,
			Labels:          map[string]string{imageOwnerLabel: module.Name, v1beta2.PullPodLabel: pullType, partOfLabel: "kmm"},
			OwnerReferences: p.asOwner(),
		},
		Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    []corev1.Container{container},
		},
	}
	if module.Spec.ImageRepoSecret != nil {
		pod.Spec.ImagePullSecrets = []corev1.LocalObjectReference{*module.Spec.ImageRepoSecret}
	}
	return pod
}
