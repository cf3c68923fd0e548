package monitoring

import (
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

func checkOne(name string, config engine.Fields) error {
	p := &pass{Pass: &engine.Pass{Env: &engine.Env{Defects: defects.NewSwitches(nil, io.Discard)}}}
	return p.checkGroup(map[string]runtime.RawExtension{name: {Raw: []byte(api.JSON(config))}})
}

func TestExporters(t *testing.T) {
	cases := []struct{ name, config, want string }{
		{"otlp/a", "{endpoint: 'https://a.test:4317', compression: gzip, timeout: 5s, headers: {a: b}, tls: {}}", ""},
		{"otlp", "{endpoint: 'http://a.ns.svc'}", ""},
		{"otlp", "{endpoint: 'http://127.0.0.1'}", ""},
		{"debug", "{sampling_initial: 2, sampling_thereafter: 0.5}", ""},
		{"custom", "{anything: goes}", ""},
		{"prometheus", "{}", "is reserved"},
		{"9lives", "{}", "invalid exporter name"},
		{"otlp", "{}", "missing required field: endpoint"},
		{"otlp", "{endpoint: 'http://a.test'}", "insecure HTTP endpoints not allowed"},
		{"otlp", "{endpoint: 'a:4317'}", "does not match required pattern"},
		{"otlp", "{endpoint: 4}", "field 'endpoint': expected string, got int"},
		{"otlp", "{endpoint: 'https://a', headers: {a: true}}", "map value for key 'a' must be string, got bool"},
		{"otlphttp", "{endpoint: 'https://a', compression: zstd}", "must be one of [gzip none], got 'zstd'"},
		{"debug", "{colour: red}", "contains disallowed field: colour"},
		{"custom", "{a: " + strings.Repeat("x", maxText+1) + "}", "string value too long at depth 2"},
		{"custom", "{a: [" + strings.Repeat("1,", maxItems) + "1]}", "array too long (101 items)"},
		{"custom", "{a: " + strings.Repeat("x", maxBytes) + "}", "config exceeds maximum size"},
	}
	for _, test := range cases {
		err := checkOne(test.name, enginetest.Parse(test.config))
		if test.want == "" && err == nil {
			continue
		}
		if test.want == "" || err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s %.80s: got %v, want %q", test.name, test.config, err, test.want)
		}
	}
}

func TestNestingIsRefusedExactlyPastTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 100 {
		wrappers := random.IntN(2 * maxDepth)
		var value any = "leaf"
		for range wrappers {
			if random.IntN(2) == 0 {
				value = []any{value}
			} else {
				value = engine.Fields{"inner": value}
			}
		}
		// The configuration and the leaf are a level each.
		tooDeep := wrappers+2 > maxDepth
		err := checkOne("custom", engine.Fields{"top": value})
		if (err != nil) != tooDeep {
			t.Errorf("%s: got %v", api.JSON(value), err)
		}
	}
}
