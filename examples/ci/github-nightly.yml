# Copy to .github/workflows/. Needs self-hosted Linux runners with vklap and the gh command installed. Give all of
# them one kind of GPU, so that a trace meets the same device as in its baseline.
name: GPU lab
on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:

permissions:
  actions: read
  contents: read

jobs:
  replay:
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - name: Fetch the last night that passed
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir -p baseline
          last=$(gh run list --workflow "$GITHUB_WORKFLOW" --branch "$GITHUB_REF_NAME" --status success \
            --limit 1 --json databaseId --jq '.[].databaseId')
          if [ -n "$last" ]; then gh run download "$last" --name night --dir baseline; fi
      - name: Replay
        run: vklap suite LAB.toml -o shard --shard ${{ matrix.shard }}/${{ strategy.job-total }} --baseline baseline
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  overview:
    needs: replay
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux]
    steps:
      - run: rm -rf shards night
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: vklap merge shards/* -o night
      - run: cat night/summary.md >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: night
          path: night
