# Include this in .gitlab-ci.yml. Needs runners tagged "gpu" with vklap installed, and a cache that they share. The jobs
# are in the stage ".post", which every pipeline has; GitLab runs no pipeline that has no job in another stage.
#
# Each run is compared with the last one that passed, so a regression fails every run until it is mended or accepted.
# To accept it, start a pipeline with the variable VKLAP_ACCEPT=true. Budgets still hold.

vklap-replay:
  stage: .post
  needs: []
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  inherit:
    default: false
  tags: [gpu]
  parallel: 2
  cache:
    key: vklap-baseline
    paths: [baseline]
    policy: pull
  script:
    - if [ "${VKLAP_ACCEPT-}" = true ]; then rm -rf baseline; fi
    - '[ -d baseline ] || { echo "There is no baseline. Only budgets are judged."; mkdir baseline; }'
    - vklap suite LAB.toml -o "shards/$CI_NODE_INDEX" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --baseline baseline
  artifacts:
    when: always
    paths: [shards]

vklap-overview:
  stage: .post
  needs: [vklap-replay]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always
  inherit:
    default: false
  tags: [gpu]
  # Saved only when the job succeeds, so a run that passes becomes the next one's baseline.
  cache:
    key: vklap-baseline
    paths: [baseline]
    policy: push
  script:
    - vklap merge shards/* -o night
    - mkdir -p baseline
    - cp night/*.laps baseline
  artifacts:
    when: always
    paths: [night]
    reports:
      junit: night/junit.xml
