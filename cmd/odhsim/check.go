package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/check"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
)

type checkJob struct {
	*job
	options check.Options
	from    string
	format  *formatFlag
	// inferFlavour is set if each input chooses its own; sessions holds the last one on each flavour's cluster.
	inferFlavour bool
	sessions     map[string]*testbed.Session
	converted    []string
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...|-",
		Short: "Say what the cluster would do with these manifests",
		Long: "Apply files, folders, kustomize overlays or standard input to a simulated cluster, and report what is refused, " +
			"lost or defaulted, what becomes ready, and where workloads land. " +
			"Each overlay gets its own cluster, and plain files share one.",
		Example: "  odhsim check overlays/prod --operators jobset\n" +
			"  helm template platform ./chart | odhsim check -\n" +
			"  odhsim check old-dsc.yaml --to-version v2 > dsc.yaml",
		Args: cobra.MinimumNArgs(1),
	}
	j := &checkJob{job: newJob(cmd), format: addFormat(cmd), sessions: map[string]*testbed.Session{}}
	cmd.Flags().StringVar(&j.from, "from", "", "`path` of the old manifests, which are applied first")
	cmd.Flags().StringVar(&j.options.ToVersion, "to-version", "",
		"print the manifests in this API `version`; the verdict then goes to standard error")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		inputs, err := j.load(paths)
		if err != nil {
			return err
		}
		given := &j.flags.options
		j.inferFlavour = given.Flavour == "" && given.Target == "" && given.Kubeconfig == ""
		if j.inferFlavour {
			given.Flavour = j.flavourOf(inputs[0])
		}
		err = j.run(1, func() error { return j.checkAll(inputs) })
		return j.conclude(err)
	}
	return cmd
}

func (j *checkJob) load(paths []string) ([]check.Input, error) {
	inputs, err := check.Load(paths, j.cmd.InOrStdin(), j.dir)
	if err != nil {
		return nil, err
	}
	err = check.RequireWork(inputs)
	if err != nil || j.from == "" {
		return inputs, err
	}
	if len(inputs) > 1 {
		return nil, errors.New("--from compares one cluster's manifests: name one overlay on each side")
	}
	j.options.From, err = check.LoadOld(j.from, j.cmd.InOrStdin(), j.dir)
	if err != nil {
		return nil, fmt.Errorf("--from %s: %w", j.from, err)
	}
	return inputs, nil
}

func (j *checkJob) flavourOf(input check.Input) string {
	return check.Input{Objects: slices.Concat(j.options.From.Objects, input.Objects)}.Flavour().Name
}

func (j *checkJob) checkAll(inputs []check.Input) error {
	for _, input := range inputs {
		err := j.checkOne(input)
		if err != nil {
			return err
		}
	}
	if j.options.ToVersion != "" && len(j.converted) == 0 && j.result.Count(reports.Failed) == 0 {
		return fmt.Errorf("nothing in the input has a version %q", j.options.ToVersion)
	}
	return nil
}

// checkOne keeps what was found, also if the check ends early.
func (j *checkJob) checkOne(input check.Input) error {
	session, err := j.freshSession(input)
	if err != nil {
		return err
	}
	report, failure := check.Run(j.cmd.Context(), session, input, j.options)
	j.result.Inputs = append(j.result.Inputs, report.Input)
	j.result.Cases = append(j.result.Cases, report.Cases...)
	for _, obj := range report.Converted {
		text, err := yaml.Marshal(obj)
		if err != nil {
			return fmt.Errorf("writing %s %q as YAML: %w", obj.GetKind(), obj.GetName(), err)
		}
		j.converted = append(j.converted, string(text))
	}
	return failure
}

func (j *checkJob) freshSession(input check.Input) (*testbed.Session, error) {
	flavour := j.clusters[0].Target.Flavour.Name
	if j.inferFlavour {
		flavour = j.flavourOf(input)
	}
	cluster, err := j.cleanCluster(flavour)
	if err != nil {
		return nil, err
	}
	cluster.TakeHits()
	session, err := cluster.NewSession(j.cmd.Context())
	j.sessions[flavour] = session
	return session, err
}

// cleanCluster undoes an input's work only when another needs the cluster, since stopping is quicker.
func (j *checkJob) cleanCluster(flavour string) (*testbed.Cluster, error) {
	last := j.sessions[flavour]
	if last != nil {
		return last.Cluster, last.Close(j.cmd.Context())
	}
	if flavour == j.clusters[0].Target.Flavour.Name {
		return j.clusters[0], nil
	}
	j.flags.options.Flavour = flavour
	j.result.Subject.Flavour += ", " + flavour
	cluster, err := j.startCluster(j.cmd.Context())
	if err != nil {
		return nil, err
	}
	j.clusters = append(j.clusters, cluster)
	return cluster, nil
}

// conclude prints the result, and returns the error that gives the exit status.
func (j *checkJob) conclude(failure error) error {
	if j.result == nil || j.result.Subject.Name == "" {
		return failure
	}
	err := errors.Join(failure, j.print())
	if err != nil {
		return err
	}
	if j.result.Count(reports.Passed)+j.result.Count(reports.Failed) == 0 {
		return errors.New("nothing in the input could be checked")
	}
	return verdict(j.result)
}

func (j *checkJob) print() error {
	if j.options.ToVersion == "" {
		return j.format.write(j.cmd.OutOrStdout(), j.result)
	}
	_, unwritten := io.WriteString(j.cmd.OutOrStdout(), strings.Join(j.converted, "---\n"))
	if unwritten != nil {
		unwritten = fmt.Errorf("printing the converted manifests: %w", unwritten)
	}
	return errors.Join(unwritten, j.format.write(j.cmd.ErrOrStderr(), j.result))
}
