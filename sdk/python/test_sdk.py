import pytest

from gradebox_sdk import Reply, Sample


def test_a_sample_has_json_types_and_reads_like_a_dict():
    sample = Sample("out", expected=(1, 2), config={"k": 1})
    assert sample.expected == sample["expected"] == [1, 2]
    assert (sample.get("config"), sample.get("other", 7)) == ({"k": 1}, 7)
    with pytest.raises(KeyError):
        sample["judge"]


def test_files_behave_as_the_sandboxs_do():
    files = Sample(files={"b": "é", "a": b"\xff"}).files
    assert (list(files), files["b"], files.read_text("a")) == (["a", "b"], "é".encode(), "\ufffd")
    assert "c" not in files
    with pytest.raises(FileNotFoundError):
        files.read("c")


def test_a_judge_and_exec_can_be_stood_in_for():
    sample = Sample(
        judge=lambda messages: messages[0]["content"].upper(), exec=lambda *given: given
    )
    reply = sample.judge("well?")
    assert isinstance(reply, Reply)
    assert (reply, reply.finish) == ("WELL?", "complete")
    assert sample.exec("driver", "code", 1) == ("driver", "code", 1)
    with pytest.raises(PermissionError):
        Sample().judge("well?")
