#!/usr/bin/env bash
# One shard for each task of a Slurm job array. The tasks share a file system, so they write to one
# folder and there is nothing to merge. A task that is requeued goes on where it stopped.
#
#   job=$(sbatch --parsable sweep-array.sbatch RECIPES)
#   sbatch --dependency="afterany:$job" --wrap="ldsrace gate results-$job --baselines FILE"
#
#SBATCH --array=1-3
#SBATCH --requeue
exec ldsrace sweep --recipe "$@" --output "results-$SLURM_ARRAY_JOB_ID" --resume \
  --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" --jobs "${SLURM_CPUS_PER_TASK:-1}"
