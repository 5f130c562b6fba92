# pre-commit skips a hook that filters on files when a commit only deletes, hence always_run.
# It hides what a passing hook prints, warnings included, hence verbose.
- id: prunelint
  name: prunelint
  description: Says what Flux will do with everything that a commit or a merge removes.
  entry: prunelint check
  language: python
  stages: [pre-commit, pre-merge-commit, manual]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: prunelint-push
  name: prunelint (push)
  description: Says what Flux will do with everything that a push removes.
  entry: prunelint check
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
