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


def test_a_killed_worker_loses_and_repeats_nothing(
    two_nodes, write_suite, digest_of, command, tmp_path
):
    folder = write_suite('[graders.g]\nuse = "./slow.js"', cases=50)
    (folder / "slow.js").write_text(
        "export function grade({ output }) { for (let n = 5e4; n--; ); return output % 3 == 0; }"
    )
    outputs = [{"case": f"c{n % 50}", "trial": n // 50, "output": str(n)} for n in range(3000)]
    killed = tmp_path / "killed"

    class Doomed(Suite):
        """The first worker to grade the middle sample dies before it can hand that batch in."""

        def grade_batch(self, samples):
            samples = list(samples)
            results = super().grade_batch(samples)
            (tmp_path / f"node-{ray.get_runtime_context().get_node_id()}").touch()
            if any(sample["output"] == "1500" for sample in samples) and not killed.exists():
                killed.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return results

    suite = Doomed(folder)
    rows = ray.data.from_items(outputs, override_num_blocks=60)
    graded = gradebox.ray.grade(rows, suite, actors=3, batch_size=50)
    run = gradebox.ray.record(graded, suite, tmp_path / "run")

    assert killed.exists()
    assert len(list(tmp_path.glob("node-*"))) == 2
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


def test_the_docs_example(two_nodes, example, command, capsys):
    command("lock", "my-suite")
    outputs = ray.data.from_items([{"case": "eggs", "output": "84"}])
    outputs.write_parquet(os.path.abspath("outputs"))
    example("docs/many-machines.md", "gradebox.ray")
    assert command("verify", "runs/big")["digest"] in capsys.readouterr().out
