version: "2"
run:
  timeout: 30m
  build-tags: [browser, thorough]
linters:
  enable: [bodyclose, depguard, errorlint, lll, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    lll: {line-length: 140, tab-width: 4}
    misspell:
      ignore-rules: [flavor]
    revive:
      rules:
      - name: exported
        arguments: [disable-checks-on-methods, disable-stuttering-check]
      - name: package-comments
      - name: context-as-argument
      - name: unreachable-code
    staticcheck:
      # The reference repeats upstream's messages to the letter, capitals and all.
      checks: [all, -ST1005, -QF1008]
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    # Imports run one way; docs/architecture.md has the picture.
    depguard:
      rules:
        only-the-binary-links-kubernetes:
          files: ["!**/cmd/odhsim/*.go"]
          deny: [{pkg: k8s.io/kubernetes}, {pkg: go.etcd.io/etcd/server}]
        only-the-binary-links-kueue:
          files: ["!**/cmd/odhsim/*.go", "!**/internal/kueue/server/**"]
          deny: [{pkg: sigs.k8s.io/kueue}, {pkg: github.com/odhsim/odhsim/internal/kueue/server}]
        leaves:
          files: ["**/internal/reports/*.go", "**/fixtures/*.go", "**/features/features.go", "**/internal/defects/*.go", "!$test"]
          deny: [{pkg: github.com/odhsim/odhsim}]
        the-facade-is-on-top:
          files: ["**/internal/**"]
          deny:
          - pkg: github.com/odhsim/odhsim/sim
          - pkg: github.com/odhsim/odhsim/scenarios
          - pkg: github.com/odhsim/odhsim/conformance
        the-suite-is-black-box:
          files: ["**/internal/{suite,steps,check,fuzz,invariants,bench,certify}/*.go", "!$test"]
          deny: [{pkg: github.com/odhsim/odhsim/internal/reference, desc: the suite sees a target through the API alone}]
  exclusions:
    rules:
    # controller-gen reads each marker from one line.
    - {linters: [lll], source: '^\s*// ?\+kubebuilder'}
    - {linters: [errcheck], source: 'defer .*\.Close\(.*\)$'}
formatters:
  enable: [gofmt]
