package main

import (
	"os"
	"runtime/debug"
	"strings"
	_ "unsafe" // for go:linkname

	"go.etcd.io/etcd/server/v3/etcdmain"
	"k8s.io/component-base/cli"
	_ "k8s.io/component-base/logs/json/register" // as the programs' own main packages do
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	_ "k8s.io/component-base/metrics/prometheus/version"
	kubeversion "k8s.io/component-base/version"
	controllermanager "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	_ "k8s.io/sample-apiserver/pkg/apis/wardle" // holds this module at a real version, which go list -m all needs

	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/kueue"
	kueueserver "github.com/odhsim/odhsim/internal/kueue/server"
)

// programs are what this binary becomes when it is called by another name.
var programs = map[string]func() int{
	controlplane.Etcd:              func() int { etcdmain.Main(os.Args); return 0 },
	controlplane.APIServer:         runAPIServer,
	controlplane.ControllerManager: runControllerManager,
	controlplane.Scheduler:         runScheduler,
	kueue.Program:                  kueueserver.Main,
}

func runControllerManager() int {
	return cli.Run(controllermanager.NewControllerManagerCommand())
}

// Kubernetes expects the linker's -X flag to set these, and go install passes none.
var (
	//go:linkname gitVersion k8s.io/component-base/version.gitVersion
	gitVersion string
	//go:linkname gitMajor k8s.io/component-base/version.gitMajor
	gitMajor string
	//go:linkname gitMinor k8s.io/component-base/version.gitMinor
	gitMinor string
	//go:linkname gitCommit k8s.io/component-base/version.gitCommit
	gitCommit string
)

// kubernetesVersion is that of the module that is linked in.
func kubernetesVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "k8s.io/kubernetes" {
				return module.Version
			}
		}
	}
	return gitVersion
}

func stampKubernetesVersion() error {
	gitVersion = kubernetesVersion()
	gitCommit = ""
	numbers := strings.Split(strings.TrimPrefix(gitVersion, "v"), ".")
	gitMajor, gitMinor = numbers[0], numbers[1]
	return kubeversion.SetDynamicVersion(gitVersion)
}
