name: tflint-ckpt
description: Find TensorFlow and Keras checkpoint restore faults, and edits that break old checkpoints
branding:
  icon: check-circle
  color: orange

inputs:
  paths:
    description: The files or folders to check, one on each line. By default, the working directory.
  against:
    description: >-
      The git revision whose checkpoints must still restore, or `none`. By default, the base of the
      pull request, merge group or push.
  fail-on:
    description: >-
      The lowest severity that fails the step: error, warning, info or never. By default, the
      project's setting.
  working-directory:
    description: The folder to run in.
  args:
    description: More options of `tflint-ckpt check`. Quotes group words, and nothing is expanded.
  python-version:
    description: The Python that the tool runs on, 3.10 or later. If empty, the job's `python3`.
    default: "3.12"
  token:
    description: Fetches the base if the checkout kept no credentials.
    default: ${{ github.token }}

outputs:
  errors:
    description: The number of errors.
    value: ${{ steps.check.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.check.outputs.warnings }}
  verified:
    description: The number of restore calls that are proved to work.
    value: ${{ steps.check.outputs.verified }}
  failed:
    description: The number that are proved to fail.
    value: ${{ steps.check.outputs.failed }}
  unverified:
    description: The number with no verdict.
    value: ${{ steps.check.outputs.unverified }}
  base:
    description: The commit that was compared with, if any.
    value: ${{ steps.check.outputs.base }}
  json:
    description: The path of the whole report, as JSON.
    value: ${{ steps.check.outputs.json }}

# `-I` and an empty PYTHONPATH keep the checked repository's modules out of each Python and its children.
runs:
  using: composite
  steps:
    - id: python
      if: inputs.python-version != ''
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install tflint-ckpt
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path || 'python3' }}
        PYTHONPATH: ""
        ACTION_PATH: ${{ github.action_path }}
      run: |
        cd "$RUNNER_TEMP"
        venv=$(mktemp -d "$RUNNER_TEMP/tflint-ckpt.XXXXXX")
        "$PYTHON" -I -m venv "$venv"
        own=$venv/bin/python
        [ "$RUNNER_OS" != Windows ] || own=$venv/Scripts/python.exe
        "$own" -I -m pip install --quiet --disable-pip-version-check --no-compile "$ACTION_PATH"
        echo "python=$own" >> "$GITHUB_OUTPUT"

    - id: check
      name: Check the restores
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        PYTHONPATH: ""
        NoDefaultCurrentDirectoryInExePath: "1" # Windows would run a git.exe of the repository.
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        "$PYTHON" -I -X utf8 -m tflint_ckpt.action
