"""Work that is shared out gives what one process gives."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import uproot

from fourtop.config import Cuts
from fourtop.errors import FourtopError
from fourtop.runtime.cluster import connect
from fourtop.selection.event_loop import write_events
from fourtop.selection.events_file import EventsFile
from support import delphes
from support.runs import results_of

pytestmark = [pytest.mark.operation, pytest.mark.filterwarnings("ignore::ResourceWarning")]


def rows_of(path):
    with uproot.open(path) as file:
        rows = file["Events"].arrays()
    return repr(rows[np.argsort(rows["key"])].tolist())  # as text, in which NaN equals NaN


def models_of(out):
    return [path.read_bytes() for path in sorted(out.glob("models/*"))]


def test_a_whole_run_on_a_local_cluster(quick, quick_run):
    folder, run = quick
    shutil.rmtree(folder / "out")
    done = run("run", change=("[training]", '[cluster]\nscheduler = "local"\n[training]'))
    assert all("100%" in line for line in done.stderr.splitlines())
    assert results_of(folder / "out") == results_of(quick_run / "out")
    assert rows_of(folder / "out/events/tttt_eft.root") == rows_of(
        quick_run / "out/events/tttt_eft.root"
    )


@pytest.fixture(scope="module")
def client():
    import distributed

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def test_a_killed_worker_loses_no_event(client, tmp_path):
    events = delphes.random_events(20_000, seed=4)
    paths = [delphes.write(tmp_path / f"{i}.root", events[i::3]) for i in range(3)]
    write_events(paths, Cuts(), tmp_path / "here.root")
    processes = client.run(os.getpid)
    with connect(client.scheduler.address, 1) as cluster, ThreadPoolExecutor() as pool:
        job = pool.submit(write_events, paths, Cuts(), tmp_path / "there.root", cluster=cluster)
        while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
            assert not job.done()
            time.sleep(0.01)
        os.kill(processes[busy[0]], signal.SIGKILL)
        assert not job.done()
        job.result()
    assert rows_of(tmp_path / "there.root") == rows_of(tmp_path / "here.root")
    assert EventsFile(tmp_path / "there.root").cutflow == EventsFile(tmp_path / "here.root").cutflow


def test_a_workers_fault_names_the_file_and_the_entry(client, tmp_path):
    events = [*delphes.random_events(3000, seed=4), delphes.event() | {"MissingET": []}]
    with (
        connect(client.scheduler.address, 1) as cluster,
        pytest.raises(FourtopError, match=r"in.root, entry 3000: MissingET.MET is empty"),
    ):
        write_events(
            [delphes.write(tmp_path / "in.root", events)], Cuts(), tmp_path / "e", cluster=cluster
        )


def test_workers_with_other_code_are_refused(client, monkeypatch):
    monkeypatch.setattr("fourtop.runtime.cluster.code_version", lambda: "another")
    with (
        connect(client.scheduler.address, 1) as cluster,
        pytest.raises(FourtopError, match="another build"),
    ):
        list(cluster.map(abs, [1]))


def test_training_in_two_processes(quick, quick_run):
    folder, run = quick
    for name in ("models", ".fourtop/checkpoints"):
        shutil.rmtree(folder / "out" / name)
    run("train", change=("[training]", "[cluster]\ntraining_processes = 2\n[training]"))
    assert models_of(folder / "out") == models_of(quick_run / "out")


def test_training_on_two_nodes_of_torchrun(quick, quick_run):
    folder = quick[0]
    for name in ("models", ".fourtop/checkpoints"):
        shutil.rmtree(folder / "out" / name)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = f"torch.distributed.run --nnodes 2 --master-addr 127.0.0.1 --master-port {port}"
    # A node's agent waits only 300 s for the others, so no rank may end before the work does.
    script = '"$0" -m fourtop train analysis.toml && ls out/models > "at the end of $RANK"'
    nodes = [
        subprocess.Popen(
            [
                *(sys.executable, "-m", *f"{launch} --node-rank {rank} --no-python".split()),
                *("bash", "-c", script, sys.executable),
            ],
            cwd=folder,
            env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        )
        for rank in range(2)
    ]
    assert [node.wait(600) for node in nodes] == [0, 0]
    assert (folder / "at the end of 1").read_text().count(".safetensors") == 2
    assert models_of(folder / "out") == models_of(quick_run / "out")
