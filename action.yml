name: prunelint
description: Says what Flux will do with everything a change removes, before it is merged
branding: {icon: scissors, color: orange}

inputs:
  range:
    description: What to compare, such as `origin/main...HEAD`. By default, the event's range.
    default: ""
  cluster:
    description: The paths of the roots to check, one per line. By default, all that are found.
    default: ""
  clones:
    description: Checkouts of tenants' repositories, one `[URL=]DIR` per line, from the workspace.
    default: ""
  fleet:
    description: In a team's repository, the checkout of the fleet, from the workspace.
    default: ""
  fail-on:
    description: "`error`, `warning` or `never`. By default, as configured, or else `error`."
    default: ""
  charts:
    description: "`true` renders the Helm releases that change. It needs `helm` 3.16 or later."
    default: "false"
  comment:
    description: "`true` keeps a comment on the pull request. It needs `pull-requests: write`."
    default: "false"
  comment-key:
    description: Which comment to keep up to date, where several jobs comment.
    default: ""
  token:
    description: The token for the comment, and for fetching if the checkout kept no credentials.
    default: ${{ github.token }}
  working-directory:
    description: A folder of the checkout, relative to the workspace.
    default: .
  args:
    description: More options of `prunelint check`, split as a shell would, with no expansion.
    default: ""

outputs:
  errors:
    description: The number of errors that nothing allows.
    value: ${{ steps.check.outputs.errors }}
  warnings:
    description: The number of warnings that nothing allows.
    value: ${{ steps.check.outputs.warnings }}
  deleted:
    description: The number of objects that will be deleted.
    value: ${{ steps.check.outputs.deleted }}
  orphaned:
    description: The number of objects that will be left behind.
    value: ${{ steps.check.outputs.orphaned }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.check.outputs.report }}

runs:
  using: composite
  # Python runs with -I throughout: without it, a module in the pull request would be imported.
  steps:
    - id: install
      shell: bash
      env:
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        venv=$(mktemp -d "$RUNNER_TEMP/prunelint-XXXXXX")
        extra=$([[ $INPUT_ARGS != *--live* ]] || echo "[live]")
        python3 -I -m venv "$venv"
        "$venv/bin/python" -I -m pip install --quiet --no-compile --disable-pip-version-check \
          "$GITHUB_ACTION_PATH/.$extra"
        echo "python=$venv/bin/python" >>"$GITHUB_OUTPUT"
    - id: check
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        INPUT_RANGE: ${{ inputs.range }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_CLONES: ${{ inputs.clones }}
        INPUT_FLEET: ${{ inputs.fleet }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CHARTS: ${{ inputs.charts }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_ARGS: ${{ inputs.args }}
        PRUNELINT_TOKEN: ${{ inputs.token }}
      run: '"$PYTHON" -I -m prunelint.cli.action'
