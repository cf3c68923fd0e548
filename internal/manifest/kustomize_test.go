package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/manifest"
)

func TestBuildRunsKustomizeAndFetchesNothing(t *testing.T) {
	const generator = "configMapGenerator: [{name: a, files: [script.sh], options: {disableNameSuffixHash: true}}]"
	for _, row := range []struct{ kustomization, want string }{
		{"resources: [account.yaml]\nnamePrefix: my-", "my-a"},
		{"namePrefix: text-\n" + generator, "text-a"},
		{"\nresources: ['http://127.0.0.1:1/base']", `kustomization.yaml:2: "http://127.0.0.1:1/base" is remote`},
		{"resources: [absent.yaml]", "kustomization.yaml: accumulating resources"},
	} {
		folder := t.TempDir()
		files := map[string]string{
			"kustomization.yaml": row.kustomization,
			"account.yaml":       "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}",
			"script.sh":          "a: [ \"is no YAML",
		}
		for name, text := range files {
			if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		for _, path := range []string{folder, filepath.Join(folder, "kustomization.yaml")} {
			objects, err := manifest.Build(path)
			if err != nil && !strings.Contains(err.Error(), row.want) {
				t.Errorf("%q: got %v, want %s", row.kustomization, err, row.want)
			}
			if err == nil && (len(objects) != 1 || objects[0].GetName() != row.want) {
				t.Errorf("%q: got %v, want %s", row.kustomization, objects, row.want)
			}
		}
	}
}
