#!/usr/bin/env bash
#SBATCH --job-name=dqmc
#SBATCH --time=12:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
# Runs a config, and requeues itself until that is done. In a job array, task K runs point K.
#   sbatch [--ntasks=4 --gpus-per-node=4 ...] run.sbatch CONFIG [options of dqmc run]
# DQMC names the program if it is not on the PATH, and DQMC_LAUNCHER replaces srun.
set -uo pipefail
dqmc=${DQMC:-dqmc}
read -ra launcher <<<"${DQMC_LAUNCHER:-srun}"
[[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || set -- "$@" --point "$SLURM_ARRAY_TASK_ID"
# From Slurm 22.05 on, srun may not take sbatch's --cpus-per-task by itself.
[[ -z ${SLURM_CPUS_PER_TASK:-} ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# Slurm signals dqmc itself; the script must outlive its checkpoint.
trap : TERM INT USR1
before=$("$dqmc" progress "$@") || exit
"${launcher[@]}" "$dqmc" run "$@"
status=$?
((status == 75)) || exit "$status"

job=$(scontrol --oneliner show job "$SLURM_JOB_ID" | grep "^JobId=$SLURM_JOB_ID ")
if [[ $job != *" JobState=RUNNING "* && $job != *" Reason=TimeLimit "* ]]; then
  echo "The job was cancelled or preempted, so it does not requeue itself." >&2
elif [[ $("$dqmc" progress "$@") == "$before" ]]; then
  echo "The job saved no sweep, so it is not requeued; raise --time." >&2
else
  # The last task of an array has the array's own number, which would requeue all of it.
  scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
fi
exit "$status"
