import os
import signal
from unittest import mock

import pytest
import ray
from ray.cluster_utils import Cluster

import gradebox.ray
from gradebox import Error, Suite


@pytest.fixture(scope="module")
def two_nodes():
    node = {"num_cpus": 2, "object_store_memory": 200 << 20}
    # That server asks the clouds' metadata addresses where it is, even with usage statistics off.
    with mock.patch("ray._private.node.Node.start_api_server"):
        cluster = Cluster(initialize_head=True, head_node_args=node)
    cluster.add_node(**node)
    ray.init(address=cluster.address, log_to_driver=False)
    yield
    ray.shutdown()
    cluster.shutdown()


def actors(state):
    rows = ray._private.state.actors().values()
    return [row for row in rows if "_Step" in row["ActorClassName"] and row["State"] == state]


def test_a_killed_worker_loses_and_repeats_nothing(
    two_nodes, write_suite, digest_of, command, tmp_path
):
    folder = write_suite('[graders.g]\nuse = "./slow.js"', cases=50)
    (folder / "slow.js").write_text(
        "export function grade({ output }) { for (let n = 5e4; n--; ); return output % 3 == 0; }"
    )
    outputs = [{"case": f"c{n % 50}", "trial": n // 50, "output": str(n)} for n in range(3000)]
    suite, killed = Suite(folder), []

    class Sabotaged:
        """The graded rows, with a worker killed once the first of them have come."""

        def select_columns(self, columns):
            self.rows = graded.select_columns(columns)
            return self

        def iter_batches(self, **options):
            for batch in self.rows.iter_batches(prefetch_batches=0, **options):
                if not killed:
                    killed.extend(actors("ALIVE"))
                    os.kill(killed[0]["Pid"], signal.SIGKILL)
                yield batch

    rows = ray.data.from_items(outputs, override_num_blocks=60)
    graded = gradebox.ray.grade(rows, suite, actors=3, batch_size=50)
    run = gradebox.ray.record(Sabotaged(), suite, tmp_path / "run")

    assert len({actor["Address"]["NodeID"] for actor in killed}) == 2
    assert ray._private.state.actors(killed[0]["ActorID"])["NumRestarts"] not in (0, "0")
    assert (run.summary["trials"], run.summary["digest"]) == (3000, digest_of(folder, outputs))
    command("verify", run.path, "--suite", folder)


def test_a_repeated_sample_leaves_no_finished_run(two_nodes, write_suite, tmp_path):
    suite = Suite(write_suite())
    graded = gradebox.ray.grade(
        ray.data.from_items([{"case": "c0", "output": "0"}] * 2), suite, actors=1
    )
    with pytest.raises(Error, match="duplicate result"):
        gradebox.ray.record(graded, suite, tmp_path / "run")
    assert not (tmp_path / "run/run.json").exists()
