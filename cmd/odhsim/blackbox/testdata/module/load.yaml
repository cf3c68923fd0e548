version: 1
name: resize
changes:
- apply: {apiVersion: components.platform.opendatahub.io/v1alpha1, kind: Widget, metadata: {name: default-widget}, spec: {size: 1}}
- apply: {apiVersion: components.platform.opendatahub.io/v1alpha1, kind: Widget, metadata: {name: default-widget}, spec: {size: 2}}
