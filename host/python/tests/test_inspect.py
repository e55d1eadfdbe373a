import inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from gradebox.inspect import dataset, scorer


def evaluate(task, answers, folder):
    def reply(messages, *_):
        output = ModelOutput.from_content("mock", answers[int(messages[-1].text[0])])
        # Without this Inspect would download a tokenizer.
        output.usage = ModelUsage()
        return output

    model = get_model("mockllm/model", custom_outputs=reply)
    return inspect_ai.eval(
        task, model=model, log_dir=str(folder), display="none", fail_on_error=False
    )[0]


def test_a_suite_scores_a_task_and_its_log_can_be_graded_again(moody, command, tmp_path):
    task = inspect_ai.Task(dataset=dataset(moody), scorer=scorer(str(moody)))
    log = evaluate(task, ["0", "3", "crash", "unsure"], tmp_path / "logs")
    samples = {sample.id: sample for sample in log.samples}
    assert [samples[id].scores["gradebox"].value for id in ("c0", "c1")] == ["C", "I"]
    assert "GradingError" in samples["c2"].error.message
    assert log.results.scores[0].metrics["accuracy"].value == 0.5
    again = command("grade", moody, log.location, status=3)
    assert [again[key] for key in ("pass", "fail", "abstain", "error")] == [1, 1, 1, 1]


def test_a_lone_grader_takes_the_target_as_its_key(tmp_path):
    samples = [inspect_ai.dataset.Sample(input=f"{n}?", target=r"\frac12") for n in range(2)]
    task = inspect_ai.Task(dataset=samples, scorer=scorer(grader="std/math@1"))
    log = evaluate(task, [r"\boxed{0.5}", r"\boxed{2}"], tmp_path)
    assert [sample.scores["gradebox"].answer for sample in log.samples] == ["0.5", "2"]
    assert log.results.scores[0].metrics["accuracy"].value == 0.5
