# Copy to .github/workflows/. Needs self-hosted Linux runners with vklap and the gh command installed. Give all of
# them one kind of GPU, so that a trace meets the same device as in its baseline.
#
# Each night is compared with the last one that passed, so a regression fails every night until it is mended or accepted.
# To accept it, run the workflow by hand with "accept".
name: GPU lab
on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run the baseline, even if it is slower. Budgets still hold
        type: boolean

permissions:
  actions: read
  contents: read

jobs:
  replay:
    runs-on: [self-hosted, linux]
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      # A self-hosted runner keeps its last job's files.
      - run: rm -rf shard baseline
      - uses: actions/checkout@v4
        with:
          lfs: true
      - run: mkdir baseline
      # A baseline that is there and cannot be fetched fails the night, which would otherwise pass unjudged.
      - name: Fetch the baseline
        if: ${{ !inputs.accept }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          last=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=baseline&per_page=100" --jq '
            .artifacts
            | map(select((.expired | not) and .workflow_run.head_branch == env.GITHUB_REF_NAME
                and .workflow_run.head_repository_id == .workflow_run.repository_id))
            | max_by(.created_at) | .workflow_run.id // empty')
          if [ -n "$last" ]; then
            gh run download "$last" --name baseline --dir baseline
          else
            echo "::warning::There is no baseline, or it has expired. Only budgets are judged tonight."
          fi
      - name: Replay
        run: vklap suite LAB.toml -o shard --shard ${{ matrix.shard }}/${{ strategy.job-total }} --baseline baseline
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true

  overview:
    needs: replay
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux]
    timeout-minutes: 30
    steps:
      - run: rm -rf shards night
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      # It fails with the worst trace, and names those of a shard that never ran.
      - run: vklap merge shards/* -o night
      - run: cat night/summary.md >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: night
          path: night
          overwrite: true
      # Only after a night that passed.
      - uses: actions/upload-artifact@v4
        with:
          name: baseline
          path: night/*.laps
          overwrite: true
