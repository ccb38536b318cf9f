name: Set up kdag
description: Builds kdag, installs the control plane of its sandbox, caches both, and puts kdag on PATH.

inputs:
  sandbox:
    description: Whether to install the sandbox's control plane. It is installed only on Linux runners.
    default: "true"
  kubernetes:
    description: The version of Kubernetes to install for the sandbox, such as 1.29. The default is the newest that kdag supports.
    default: ""

runs:
  using: composite
  steps:
    # hashFiles cannot read the action's own folder, which is outside the workspace.
    - name: Compute the cache keys
      id: keys
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        VERSION: ${{ github.action_ref }}
      run: |
        digest() { find "$@" -type f ! -name '*_test.go' ! -path '*/testdata/*' | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin; }
        {
          echo "version=$VERSION"
          echo "source=$(digest go.mod go.sum cmd executor graph internal manifest object planner readiness)"
          echo "servers=$(digest internal/sandbox/binaries)"
          echo "servers-folder=${XDG_CACHE_HOME:-$HOME/.cache}/kdag"
        } >> "$GITHUB_OUTPUT"

    - name: Cache kdag
      id: binary
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/kdag-bin
        key: kdag-${{ runner.os }}-${{ runner.arch }}-${{ steps.keys.outputs.version }}-${{ steps.keys.outputs.source }}

    - name: Set up Go
      if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false

    - name: Build kdag
      if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        CGO_ENABLED: "0"
        GOWORK: "off"
        VERSION: ${{ steps.keys.outputs.version }}
      run: go build -trimpath -ldflags "-s -w -X kdag.dev/kdag/internal/app/cli.releaseVersion=$VERSION" -o "$RUNNER_TEMP/kdag-bin/" ./cmd/kdag

    - name: Put kdag on PATH
      shell: bash
      run: echo "$RUNNER_TEMP/kdag-bin" >> "$GITHUB_PATH"

    - name: Cache the control plane
      id: servers
      if: inputs.sandbox == 'true' && runner.os == 'Linux'
      uses: actions/cache@v4
      with:
        path: ${{ steps.keys.outputs.servers-folder }}/kubernetes-*
        key: kdag-servers-${{ runner.os }}-${{ runner.arch }}-${{ inputs.kubernetes }}-${{ steps.keys.outputs.servers }}

    # The first sandbox installs the servers, and proves that they start.
    - name: Install the control plane
      if: inputs.sandbox == 'true' && runner.os == 'Linux' && steps.servers.outputs.cache-hit != 'true'
      shell: bash
      env:
        KUBERNETES: ${{ inputs.kubernetes }}
      run: kdag sandbox ${KUBERNETES:+--kubernetes "$KUBERNETES"} -- true
