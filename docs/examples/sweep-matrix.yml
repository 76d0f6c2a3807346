# The nightly as a GitHub Actions matrix: one shard for each job, then one job that judges them.
name: nightly
on:
  schedule:
    - cron: "0 3 * * *"
jobs:
  sweep:
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
      - run: scripts/setup
      # Status 1 is the gate's to judge: a control is meant to fail.
      - run: >
          build/bin/ldsrace sweep --recipe fixtures/nightly --output results
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: results
  gate:
    needs: sweep
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    env:
      BASELINES: fixtures/nightly/baselines.json
    steps:
      - uses: actions/checkout@v4
      - run: scripts/setup ldsrace
      - uses: actions/download-artifact@v4
        with:
          path: shards
          pattern: shard-*
      # A lost shard's cases are reported by the gate.
      - run: build/bin/ldsrace sweep --merge shards/* --output results || [ $? = 1 ]
      - run: build/bin/ldsrace dashboard results --baselines "$BASELINES" --output site
      - run: cat site/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: site
          path: site
      - run: build/bin/ldsrace gate results --baselines "$BASELINES"
