package monitoring

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// A field is one that an exporter may have; a nil check lets any value through.
type field struct {
	name  string
	check func(any) error
}

var (
	endpoint = field{"endpoint", matching(`^https?://[a-zA-Z0-9.-]+(:[0-9]+)?(/.*)?$`)}
	headers  = field{"headers", textMap}
	retry    = field{name: "retry_on_failure"}
	queue    = field{name: "sending_queue"}
	duration = matching(`^\d+[smh]$`)
)

// exporterFields lists, per exporter type, the fields in the order that messages give them.
var exporterFields = map[string][]field{
	"otlp": {
		endpoint, headers, {"tls", typed[engine.Fields]("object")}, {"compression", oneOf("gzip", "snappy", "zstd", "none")},
		{"timeout", duration}, retry, queue, {name: "balancer_name"},
	},
	"otlphttp": {endpoint, headers, {name: "tls"}, {"compression", oneOf("gzip", "none")}, {"timeout", duration}, retry, queue},
	"prometheusremotewrite": {
		endpoint, headers, {"tls", typed[engine.Fields]("object")}, {"remote_timeout", duration}, retry, queue,
		{name: "write_relabel_configs"}, {name: "resource_to_telemetry_conversion"},
	},
	"debug": {{"verbosity", oneOf("basic", "normal", "detailed")}, {"sampling_initial", number}, {"sampling_thereafter", number}},
}

func (p *pass) checkFields(name string, config engine.Fields) error {
	exporterType, _, _ := strings.Cut(name, "/")
	fields, known := exporterFields[exporterType]
	if !known {
		return nil
	}
	var allowed []string
	for _, f := range fields {
		allowed = append(allowed, f.name)
	}
	if _, set := config[endpoint.name]; !set && slices.Contains(allowed, endpoint.name) {
		return errors.New("missing required field: endpoint")
	}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if !slices.Contains(allowed, key) {
			return fmt.Errorf("contains disallowed field: %s (allowed: %v)", key, allowed)
		}
	}
	for _, f := range fields {
		value, set := config[f.name]
		if !set || f.check == nil {
			continue
		}
		if err := f.check(value); err != nil {
			return fmt.Errorf("field '%s': %w", f.name, err)
		}
	}
	address, _ := config[endpoint.name].(string)
	if strings.HasPrefix(address, "http://") && !p.isLocal(address) {
		return errors.New("field 'endpoint' failed rule 'secure_endpoint_check': insecure HTTP endpoints not allowed for external services")
	}
	return nil
}

func typed[T any](name string) func(any) error {
	return func(value any) error {
		if _, ok := value.(T); ok {
			return nil
		}
		if whole, ok := value.(int64); ok {
			// The real operator's YAML library names whole numbers so.
			value = int(whole)
		}
		return fmt.Errorf("expected %s, got %T", name, value)
	}
}

func number(value any) error {
	if _, fraction := value.(float64); fraction {
		return nil
	}
	return typed[int64]("int")(value)
}

func textMap(value any) error {
	fields, _ := value.(engine.Fields)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if _, ok := fields[key].(string); !ok {
			return fmt.Errorf("map value for key '%s' must be string, got %T", key, fields[key])
		}
	}
	return typed[engine.Fields]("map[string]string")(value)
}

func text(accepts func(string) error) func(any) error {
	return func(value any) error {
		if s, ok := value.(string); ok {
			return accepts(s)
		}
		return typed[string]("string")(value)
	}
}

func matching(pattern string) func(any) error {
	compiled := regexp.MustCompile(pattern)
	return text(func(s string) error {
		if !compiled.MatchString(s) {
			return errors.New("does not match required pattern")
		}
		return nil
	})
}

func oneOf(values ...string) func(any) error {
	return text(func(s string) error {
		if !slices.Contains(values, s) {
			return fmt.Errorf("must be one of %v, got '%s'", values, s)
		}
		return nil
	})
}

// isLocal reports whether an address is inside the cluster, where plain HTTP is allowed.
func (p *pass) isLocal(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := strings.ToLower(parsed.Hostname())
	isService := !strings.Contains(host, ".") || strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".svc.cluster.local")
	if isService || net.ParseIP(host).IsLoopback() {
		return true
	}
	return strings.HasPrefix(host, "127.") && p.Defects.Hit(defects.LoopbackLookalike, "%s counts as local", host)
}
