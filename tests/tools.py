"""Reading exports with the programs that they are for."""

import os
import shutil
import subprocess
import time

import pytest

# Without a second address, getaddrinfo takes it that there is no IPv4.
_ON_LOOPBACK = 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec setpriv --pdeathsig KILL "$@"'
# A network namespace that has loopback and nothing else.
_ISOLATED = ["unshare", "--net", "sh", "-c", _ON_LOOPBACK, "-"]
_SLURM_CONF = """ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
MailProg=/bin/true
StateSaveLocation={folder}
SlurmctldPidFile={folder}/pid
SlurmctldLogFile={folder}/log
SlurmctldDebug=debug
SelectType=select/cons_tres
TopologyPlugin=topology/tree
{nodes}
PartitionName=all Nodes=ALL
"""


def _runs(*command):
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True, timeout=30).returncode == 0


def _needs(is_there, reason):
    return pytest.mark.skipif(not is_there and not os.environ.get("CI"), reason=reason)


needs_graphviz = _needs(shutil.which("gvpr"), "Graphviz is not installed")
needs_slurm = (
    _needs(shutil.which("slurmctld"), "slurmctld is not installed")
    if _runs(*_ISOLATED, "true")
    else pytest.mark.skip(reason="slurmctld runs in a network namespace, which needs root and iproute2")
)


def graphviz_edges(path):
    """Both ends of each edge, as device and port."""
    subprocess.run(["dot", "-Tcanon", path], check=True, capture_output=True, timeout=60)
    program = 'E { print($.tail.name, " ", $.tailport, " ", $.head.name, " ", $.headport) }'
    read = subprocess.run(["gvpr", program, path], check=True, capture_output=True, text=True, timeout=60)
    assert not read.stderr
    return [tuple(line.split()) for line in read.stdout.splitlines()]


def slurm_log(folder, topology, nodes):
    """What the controller logs until it is up, or has given up."""
    folder.mkdir()
    listed = "\n".join(f"NodeName={node} NodeAddr=127.0.0.1 Port={port}" for port, node in enumerate(nodes, 20_000))
    (folder / "slurm.conf").write_text(_SLURM_CONF.format(folder=folder, nodes=listed))
    (folder / "topology.conf").write_text(topology)
    log = folder / "log"
    log.touch()
    command = [*_ISOLATED, "slurmctld", "-D", "-i", "-f", folder / "slurm.conf"]
    environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as daemon:
        try:
            deadline = time.monotonic() + 60
            while daemon.poll() is None and time.monotonic() < deadline and "Running as primary" not in log.read_text():
                time.sleep(0.05)
        finally:
            daemon.kill()
    return log.read_text().replace(str(folder), "")
