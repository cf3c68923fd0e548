package main

import (
	"k8s.io/component-base/cli"
	configv1 "k8s.io/kube-scheduler/config/v1"
	scheduler "k8s.io/kubernetes/cmd/kube-scheduler/app"
	configscheme "k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	configdefaults "k8s.io/kubernetes/pkg/scheduler/apis/config/v1"

	"github.com/odhsim/odhsim/internal/tiebreak"
)

// runScheduler runs kube-scheduler so that the same pods get the same nodes on every run.
func runScheduler() int {
	configscheme.Scheme.AddTypeDefaultingFunc(&configv1.KubeSchedulerConfiguration{}, func(obj any) {
		config := obj.(*configv1.KubeSchedulerConfiguration)
		hasOwnProfiles := len(config.Profiles) > 0
		configdefaults.SetObjectDefaults_KubeSchedulerConfiguration(config)
		if !hasOwnProfiles {
			tiebreak.Configure(config)
		}
	})
	var plugins []scheduler.Option
	for _, plugin := range tiebreak.Plugins {
		plugins = append(plugins, scheduler.WithPlugin(plugin.Name(), plugin.New))
	}
	return cli.Run(scheduler.NewSchedulerCommand(plugins...))
}
