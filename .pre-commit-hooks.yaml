# Both check the whole repository, since a manifest's verdict depends on the others.
- id: odhsim-check
  name: odhsim check
  description: Check the AI platform's manifests. The first run builds odhsim, which takes minutes.
  language: golang
  entry: odhsim check
  args: [.]
  files: \.(ya?ml|json|tpl)$
  pass_filenames: false

- id: odhsim-check-installed
  name: odhsim check
  description: Check the AI platform's manifests, with the odhsim that is on the path.
  language: system
  entry: odhsim check
  args: [.]
  files: \.(ya?ml|json|tpl)$
  pass_filenames: false
