# Include this in .gitlab-ci.yml. Needs runners tagged "gpu" with vklap installed, and a cache that they share.
stages: [replay, overview]

replay:
  stage: replay
  tags: [gpu]
  parallel: 2
  cache:
    key: vklap-baseline
    paths: [baseline]
    policy: pull
  script:
    - mkdir -p baseline
    - vklap suite LAB.toml -o "shards/$CI_NODE_INDEX" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --baseline baseline
  artifacts:
    when: always
    paths: [shards]

overview:
  stage: overview
  tags: [gpu]
  when: always
  # Saved only when the job succeeds, so a night that passes becomes the next one's baseline.
  cache:
    key: vklap-baseline
    paths: [baseline]
    policy: push
  script:
    - vklap merge shards/* -o night
    - mkdir -p baseline && cp night/*.laps baseline
  artifacts:
    when: always
    paths: [night]
    reports:
      junit: night/junit.xml
