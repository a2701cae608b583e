"""A run whose workers are batch jobs. It needs dask-jobqueue.

python batch_cluster.py slurm run analysis.toml --out out
"""

import subprocess
import sys

from dask_jobqueue import HTCondorCluster, SLURMCluster

JOBS = 4
system, *arguments = sys.argv[1:]
job = {"cores": 1, "memory": "2GB"}
if system == "htcondor":
    cluster = HTCondorCluster(**job, disk="2GB")
else:
    cluster = SLURMCluster(**job, walltime="04:00:00")

with cluster:
    cluster.scale(jobs=JOBS)
    command = [sys.executable, "-m", "fourtop", *arguments, "--cluster", cluster.scheduler_address]
    sys.exit(subprocess.run(command).returncode)
