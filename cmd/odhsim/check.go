package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/reports"
	"github.com/odhsim/odhsim/scenarios/check"
	"github.com/odhsim/odhsim/sim"
)

type checkJob struct {
	*job
	options check.Options
	from    string
	format  *formatFlag
	// inferFlavour is set if each input chooses its own; sessions holds the last one on each flavour's cluster.
	inferFlavour bool
	sessions     map[string]*sim.Session
	converted    []string
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...|-",
		Short: "Say what the cluster would do with these manifests",
		Long: "Apply files, folders, kustomize overlays or standard input to a simulated cluster, and report what is refused, " +
			"lost or defaulted, what becomes ready, and where workloads land. Each overlay gets its own cluster, and plain files share one.",
		Example: "  odhsim check overlays/prod --operators jobset\n  helm template platform ./chart | odhsim check -\n  odhsim check old-dsc.yaml --to-version v2 > dsc.yaml",
		Args:    cobra.MinimumNArgs(1),
	}
	j := &checkJob{job: newJob(cmd), format: addFormat(cmd), sessions: map[string]*sim.Session{}}
	cmd.Flags().StringVar(&j.from, "from", "", "`path` of the old manifests, which are applied first")
	cmd.Flags().StringVar(&j.options.ToVersion, "to-version", "", "print the manifests in this API `version`; the verdict then goes to standard error")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		inputs, err := j.load(paths)
		if err != nil {
			return err
		}
		given := &j.flags.options
		if j.inferFlavour = given.Flavour+given.Target+given.Kubeconfig == ""; j.inferFlavour {
			given.Flavour = j.flavourOf(inputs[0])
		}
		return j.conclude(j.run(1, func() error { return j.checkAll(inputs) }))
	}
	return cmd
}

func (j *checkJob) load(paths []string) ([]check.Input, error) {
	inputs, err := check.Load(paths, j.cmd.InOrStdin(), j.dir)
	if err = cmp.Or(err, check.RequireWork(inputs)); err != nil || j.from == "" {
		return inputs, err
	}
	old, err := check.Load([]string{j.from}, j.cmd.InOrStdin(), j.dir)
	if err != nil {
		return nil, err
	} else if err := check.RequireWork(old); err != nil {
		return nil, fmt.Errorf("--from %s: %w", j.from, err)
	} else if len(old) > 1 || len(inputs) > 1 {
		return nil, errors.New("--from compares one cluster's manifests: name one overlay on each side")
	}
	j.options.From = old[0]
	return inputs, nil
}

func (j *checkJob) flavourOf(input check.Input) string {
	return check.Input{Objects: slices.Concat(j.options.From.Objects, input.Objects)}.Flavour().Name
}

func (j *checkJob) checkAll(inputs []check.Input) error {
	for _, input := range inputs {
		session, err := j.freshSession(input)
		if err != nil {
			return err
		}
		report, err := check.Run(j.cmd.Context(), session, input, j.options)
		j.result.Inputs, j.result.Cases = append(j.result.Inputs, report.Input), append(j.result.Cases, report.Cases...)
		for _, obj := range report.Converted {
			text, _ := yaml.Marshal(obj)
			j.converted = append(j.converted, string(text))
		}
		if err != nil {
			return err
		}
	}
	if j.options.ToVersion != "" && len(j.converted) == 0 && j.result.Count(reports.Failed) == 0 {
		return fmt.Errorf("nothing in the input has a version %q", j.options.ToVersion)
	}
	return nil
}

// freshSession undoes an input's work only when another needs the cluster, since stopping is quicker.
func (j *checkJob) freshSession(input check.Input) (session *sim.Session, err error) {
	ctx, cluster := j.cmd.Context(), j.clusters[0]
	flavour := cluster.Target.Flavour.Name
	if j.inferFlavour {
		flavour = j.flavourOf(input)
	}
	if last := j.sessions[flavour]; last != nil {
		cluster, err = last.Cluster, last.Close(ctx)
	} else if flavour != cluster.Target.Flavour.Name {
		j.flags.options.Flavour, j.result.Subject.Flavour = flavour, j.result.Subject.Flavour+", "+flavour
		if cluster, err = j.startCluster(ctx); err == nil {
			j.clusters = append(j.clusters, cluster)
		}
	}
	if err != nil {
		return nil, err
	}
	cluster.TakeHits()
	j.sessions[flavour], err = cluster.NewSession(ctx)
	return j.sessions[flavour], err
}

func (j *checkJob) conclude(err error) error {
	if j.result == nil || j.result.Subject.Name == "" {
		return err
	}
	out := j.cmd.OutOrStdout()
	if j.options.ToVersion != "" {
		fmt.Fprint(out, strings.Join(j.converted, "---\n"))
		out = j.cmd.ErrOrStderr()
	}
	return cmp.Or(errors.Join(err, j.format.write(out, j.result)), verdict(j.result))
}
