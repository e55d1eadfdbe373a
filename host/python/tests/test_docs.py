"""The docs' Python runs. The examples for Ray and the trainers are tested with those."""

import inspect_ai


def test_the_first_examples_print_what_they_should(example, capsys):
    example("docs/python.md", "gradebox.Grader(")
    verdict, rate = capsys.readouterr().out.splitlines()
    assert (verdict[:12], rate) == ("pass 1.0 0.5", "0.5")

    reward = example("README.md", "gradebox.Reward(")["reward"]
    assert reward.counts["pass"] == 1


def test_the_example_for_inspect_makes_a_task(example):
    samples = [inspect_ai.dataset.Sample(input="?", target="1")]
    names = example("docs/python.md", "gradebox.inspect", Task=inspect_ai.Task, my_samples=samples)
    assert len(names["task"].scorer) == 1
