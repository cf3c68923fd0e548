namespace: example-system
resources: [operator.yaml]
