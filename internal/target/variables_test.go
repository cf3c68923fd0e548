package target

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAProgramThatIsToldOfAFolderMayShareIt(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("MANIFESTS", folder)
	for name, row := range map[string]struct {
		program Program
		shares  bool
	}{
		"its working folder": {Program{Dir: folder}, true},
		"a flag":             {Program{Args: []string{"--state=" + folder}}, true},
		"an argument":        {Program{Args: []string{"--state", folder}}, true},
		"a variable":         {Program{Env: map[string]string{"PATH_OF": "${MANIFESTS}"}}, true},
		"its private folder": {Program{Args: []string{"${WORK_DIR}/tmp", "--certs=${CERT_DIR}"}}, false},
		"a copy":             {Program{Copy: map[string]string{"manifests": folder}}, false},
		"a search path":      {Program{Env: map[string]string{"PATH": folder + ":/bin"}}, false},
	} {
		file := File{Programs: []Program{{}, row.program}}
		NewWithT(t).Expect(file.UsesSharedFolder()).To(Equal(row.shares), name)
	}
}
