"""A run whose workers are batch jobs. It needs dask-jobqueue.

python batch_cluster.py slurm run analysis.toml --out out
"""

import subprocess
import sys

from dask_jobqueue import HTCondorCluster, SLURMCluster

JOBS = 4
system, *arguments = sys.argv[1:]
# Each worker hands its tasks back and ends before the batch system would kill it.
ending = ["--lifetime", "230m", "--lifetime-stagger", "4m"]
job = {"cores": 1, "memory": "2GB", "worker_extra_args": ending}
if system == "htcondor":
    cluster = HTCondorCluster(**job, disk="2GB")
else:
    cluster = SLURMCluster(**job, walltime="04:00:00")

with cluster:
    cluster.adapt(minimum_jobs=JOBS, maximum_jobs=JOBS)  # unlike `scale`, it replaces ended jobs
    command = [sys.executable, "-m", "fourtop", *arguments, "--cluster", cluster.scheduler_address]
    sys.exit(subprocess.run(command).returncode)
