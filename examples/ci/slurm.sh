#!/bin/bash
# Runs a lab as a Slurm job array, merges the shards into DIR/night, and exits with the worst trace's status.
#
#     slurm.sh LAB.toml DIR SHARDS [SUITE OPTIONS]
#
# The lab and DIR must be on a file system that the nodes share, and vklap on their PATH. Ask for GPUs as your cluster
# wants it, for example with SBATCH_GRES=gpu:1 and SBATCH_PARTITION in the environment.
#
# To compare with an earlier night, give each night its own DIR and add "--baseline EARLIER/night". To accept a slowdown,
# name the slower night from then on.
set -euo pipefail

if [ "${1-}" = --task ]; then
  lab=$2 dir=$3 shards=$4
  shift 4
  # A task that is requeued resumes in its folder.
  exec vklap suite "$lab" -o "$dir/shard-$SLURM_ARRAY_TASK_ID" --shard "$SLURM_ARRAY_TASK_ID/$shards" "$@"
fi

if [ $# -lt 3 ] || ! [[ $3 =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 LAB.toml DIR SHARDS [SUITE OPTIONS]" >&2
  exit 2
fi
lab=$1 dir=$2 shards=$3
shift 3
mkdir -p "$dir"
folders=()
for shard in $(seq "$shards"); do folders+=("$dir/shard-$shard"); done
# An earlier run's folder would stand in for a task that never runs.
rm -rf -- "${folders[@]}"

# Slurm names a task's GPU in variables that Vulkan does not read. So each task has its node to itself, or it could time
# on another job's GPU. Drop --exclusive only where cgroup.conf has ConstrainDevices=yes.
submitted=0
sbatch --wait --requeue --exclusive --job-name=vklap --array="1-$shards" --output="$dir/shard-%a.log" \
  "$0" --task "$lab" "$dir" "$shards" "$@" || submitted=$?
# A task fails when one of its traces does. The merge says which, and names those of a task that never ran.
vklap merge "${folders[@]}" -o "$dir/night"
exit "$submitted"
