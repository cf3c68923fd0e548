apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [size]
            properties:
              size: {type: integer, minimum: 2, maximum: 9}
              ratio: {type: number, minimum: 0, exclusiveMinimum: true}
              enabled: {type: boolean}
              mode: {type: string, enum: [Fast, Slow]}
              code: {type: string, pattern: '^(ab|c.)[0-9]{2,3}x?y*z+$'}
              title: {type: string, minLength: 1, maxLength: 6}
              since: {type: string, format: date-time}
              amount: {x-kubernetes-int-or-string: true}
              note:
                type: string
                default: plain
                x-kubernetes-validations: [{rule: "oldSelf != 'sealed' || size(self) > 5"}]
              labels: {type: object, maxProperties: 2, additionalProperties: {type: string}}
              extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
              tags: {type: array, minItems: 1, x-kubernetes-list-type: set, items: {type: string}}
              ports:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [port]
                items: {type: object, required: [port], properties: {port: {type: integer}}}
          status:
            type: object
            properties:
              phase: {type: string}
