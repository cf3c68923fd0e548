# GitLab CI. Set ODHSIM_VERSION to a release or a commit.
variables:
  ODHSIM_VERSION: main

check:
  image: golang:latest
  rules:
  - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # All merge requests share this cache, so only the first job builds. Hidden folders are not checked.
  cache:
    key: odhsim-$ODHSIM_VERSION
    paths: [.odhsim-bin]
    when: always
  script:
  - |
    if [ ! -x .odhsim-bin/odhsim ]; then
      git clone --filter=blob:none https://github.com/odhsim/odhsim /tmp/odhsim
      git -C /tmp/odhsim checkout "$ODHSIM_VERSION"
      status=0
      /tmp/odhsim/action/download "$ODHSIM_VERSION" .odhsim-bin || status=$?
      case $status in
        0) ;;
        3) go -C /tmp/odhsim build -o "$PWD/.odhsim-bin/odhsim" ./cmd/odhsim ;;
        *) exit $status ;;
      esac
    fi
  - .odhsim-bin/odhsim check .
  after_script:
  - .odhsim-bin/odhsim report odhsim-report --output gitlab > code-quality.json
  artifacts:
    when: always
    paths: [odhsim-report]
    reports:
      codequality: code-quality.json
      junit: odhsim-report/junit.xml
