// Command crdgen turns controller-gen's CRDs for Kueue's types, on its standard input, into the files of fixtures/kueue.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

// unserved are the kinds whose controllers odhsim does not run.
var unserved = []string{"MultiKueueCluster", "MultiKueueConfig", "ProvisioningRequestConfig"}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: controller-gen ... output:crd:stdout | crdgen FOLDER")
	}
	if err := generate(os.Stdin, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(input io.Reader, folder string) error {
	decoder := utilyaml.NewYAMLToJSONDecoder(input)
	written := 0
	for {
		var crd apiextensionsv1.CustomResourceDefinition
		err := decoder.Decode(&crd)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("reading controller-gen's output: %w", err)
		}
		if crd.Name == "" || slices.Contains(unserved, crd.Spec.Names.Kind) {
			continue
		}
		if err := write(&crd, folder); err != nil {
			return fmt.Errorf("writing %s: %w", crd.Name, err)
		}
		written++
	}
	if written == 0 {
		return errors.New("controller-gen's output holds no CRD")
	}
	return nil
}

func write(crd *apiextensionsv1.CustomResourceDefinition, folder string) error {
	for _, version := range crd.Spec.Versions {
		// Descriptions are not ours to ship, and controller-gen keeps those of columns.
		for i := range version.AdditionalPrinterColumns {
			version.AdditionalPrinterColumns[i].Description = ""
		}
		if crd.Spec.Names.Kind == "Workload" {
			openPodTemplate(version.Schema.OpenAPIV3Schema)
		}
	}
	data, err := yaml.Marshal(map[string]any{
		"apiVersion": crd.APIVersion,
		"kind":       crd.Kind,
		"metadata":   map[string]string{"name": crd.Name},
		"spec":       crd.Spec,
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, crd.Spec.Names.Plural+".yaml"), data, 0o644)
}

// openPodTemplate drops the schema of a Workload's pods. It is nine tenths of the CRD, and the API server would spend
// that much longer on each of them. Kueue's webhook still reads the template.
func openPodTemplate(workload *apiextensionsv1.JSONSchemaProps) {
	podSet := workload.Properties["spec"].Properties["podSets"].Items.Schema
	podSet.Properties["template"] = apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
}
