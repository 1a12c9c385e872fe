# Copy to .github/workflows/, and put in how your program is built and run. A self-hosted runner runs the pull
# request's code, so keep this to branches that you trust.
name: GPU verdict
on: pull_request

permissions:
  contents: read

jobs:
  compare:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    # --quit ends a program that has drawn its frames. This ends one that never does.
    timeout-minutes: 60
    steps:
      # A self-hosted runner keeps its last job's files.
      - run: rm -rf base.vklap new.vklap laps verdict
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          path: new
      # The last 100 frames must come after loading. "vklap info" shows where that ends.
      - name: Record both sides
        run: |
          for side in base new; do
            make -C "$side"
            vklap record -o "$side.vklap" --stop-after 600 --quit -- "$side/program"
            vklap info "$side.vklap"
          done
      - run: vklap replay base.vklap new.vklap -o laps --frames last:100 --until-sure 300
      - run: vklap compare laps/base.laps laps/new.laps -o verdict
      - run: cat verdict/compare.md >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: verdict
          path: verdict
