package monitoring

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/odhsim/odhsim/internal/reference/engine"
)

const (
	maxTotalBytes = 51200
	maxBytes      = 10240
	maxFields     = 50
	maxDepth      = 10
	maxText       = 1024
	maxItems      = 100
)

var exporterName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*(?:/[A-Za-z0-9][A-Za-z0-9_-]*)?$`)

func (p *pass) checkExporters() error {
	if p.Metrics != nil {
		if err := p.checkGroup(p.Metrics.Exporters); err != nil {
			return err
		}
	}
	if p.Traces != nil {
		return p.checkGroup(p.Traces.Exporters)
	}
	return nil
}

func (p *pass) checkGroup(exporters map[string]runtime.RawExtension) error {
	total := 0
	for _, config := range exporters {
		total += len(config.Raw)
	}
	if total > maxTotalBytes {
		return fmt.Errorf("total exporter config size exceeds maximum of %d bytes (actual: %d bytes)", maxTotalBytes, total)
	}
	for _, name := range slices.Sorted(maps.Keys(exporters)) {
		if name == "prometheus" || name == "otlp/tempo" {
			return fmt.Errorf("exporter name '%s' is reserved and cannot be used", name)
		}
		if !exporterName.MatchString(name) {
			return fmt.Errorf("invalid exporter name '%s': must match OpenTelemetry component ID format %q", name, exporterName)
		}
		if err := p.checkExporter(name, exporters[name].Raw); err != nil {
			return fmt.Errorf("exporter '%s' %w", name, err)
		}
	}
	return nil
}

func (p *pass) checkExporter(name string, raw []byte) error {
	if len(raw) > maxBytes {
		return fmt.Errorf("config exceeds maximum size of %d bytes (actual: %d bytes)", maxBytes, len(raw))
	}
	var config engine.Fields
	if err := json.Unmarshal(raw, &config); err != nil {
		return err
	}
	if len(config) > maxFields {
		return fmt.Errorf("has too many fields (%d), maximum allowed is %d", len(config), maxFields)
	}
	if err := checkSize(config, 1); err != nil {
		return err
	}
	return p.checkFields(name, config)
}

func checkSize(value any, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("config nesting too deep (max %d levels)", maxDepth)
	}
	var inner []any
	switch value := value.(type) {
	case string:
		if len(value) > maxText {
			return fmt.Errorf("config string value too long at depth %d", depth)
		}
	case []any:
		if len(value) > maxItems {
			return fmt.Errorf("config array too long (%d items) at depth %d", len(value), depth)
		}
		inner = value
	case engine.Fields:
		if len(value) > maxFields {
			return fmt.Errorf("config object has too many fields at depth %d", depth)
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if len(key) > maxText {
				return fmt.Errorf("config key too long at depth %d", depth)
			}
			inner = append(inner, value[key])
		}
	}
	for _, item := range inner {
		if err := checkSize(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}
