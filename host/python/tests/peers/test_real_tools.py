"""The adapters, inside the tools that they are for. `cargo xtask test peers` runs these."""

import json
import os
import subprocess
import sys

import gradebox.verl
from gradebox import Suite
from gradebox.trl import RewardFunction

WORDS = ["<pad>", "<eos>", "+", "0", "1", "2", "3", "4", "6", "crash"]


def tokenizer():
    import tokenizers
    import transformers

    words = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({word: n for n, word in enumerate(WORDS)}, "+")
    )
    words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="<pad>", eos_token="<eos>"
    )


def test_trl_trains_on_it_and_the_rewards_verify(moody, command, tmp_path):
    import datasets
    import transformers
    import trl

    shape = transformers.GPT2Config(
        vocab_size=len(WORDS), n_embd=8, n_layer=1, n_head=1, bos_token_id=1, eos_token_id=1
    )
    transformers.GPT2LMHeadModel(shape).save_pretrained(tmp_path / "model")
    settings = trl.GRPOConfig(
        output_dir=str(tmp_path / "out"),
        max_steps=4,
        logging_steps=1,
        num_generations=8,
        per_device_train_batch_size=16,
        max_completion_length=1,
        use_cpu=True,
        bf16=False,
        report_to="none",
    )
    suite = Suite(moody)
    with RewardFunction(suite, record=tmp_path / "run") as reward:
        trainer = trl.GRPOTrainer(
            model=str(tmp_path / "model"),
            processing_class=tokenizer(),
            reward_funcs=reward,
            args=settings,
            train_dataset=datasets.Dataset.from_list(suite.dataset()),
        )
        trainer.train()
    steps = [step for step in trainer.state.log_history if "reward" in step]
    summary = reward.recording.summary
    assert sum(step["rewards/gradebox/mean"] for step in steps) * 16 == summary["pass"]
    assert sum(step["gradebox/error_rate"] for step in steps) * 16 == summary["error"] > 0
    assert command("verify", tmp_path / "run")["results"] == 64


def test_verl_loads_it_and_its_reward_manager_calls_it(moody):
    import numpy
    import omegaconf
    import torch
    from verl import DataProto
    from verl.trainer.ppo.reward import get_custom_reward_fn
    from verl.workers.reward_manager import NaiveRewardManager

    function = {
        "path": "pkg://gradebox.verl",
        "name": "compute_score",
        "reward_kwargs": {"suite": str(moody)},
    }
    config = omegaconf.OmegaConf.create({"reward": {"custom_reward_function": function}})
    rows = gradebox.verl.dataset(Suite(moody))[:3]
    batch = DataProto.from_dict(
        tensors={
            "prompts": torch.full((3, 1), 2),
            "responses": torch.tensor([[WORDS.index(word)] for word in ("0", "3", "crash")]),
            "attention_mask": torch.ones((3, 2), dtype=torch.long),
        },
        non_tensors={
            key: numpy.array([row[key] for row in rows], dtype=object)
            for key in ("data_source", "reward_model", "extra_info")
        },
    )
    manager = NaiveRewardManager(
        tokenizer(), num_examine=0, compute_score=get_custom_reward_fn(config)
    )
    found = manager(batch, return_dict=True)
    assert found["reward_tensor"].flatten().tolist() == [1, 0, 0]
    assert found["reward_extra_info"]["error"] == [0, 0, 1]


def test_promptfoo_asserts_with_it(moody, tmp_path):
    (tmp_path / "graded.py").write_text("from gradebox.promptfoo import get_assert\n")
    assertion = {"type": "python", "value": "file://graded.py", "config": {"suite": str(moody)}}
    config = {
        "prompts": ["{{said}}"],
        "providers": ["echo"],
        "defaultTest": {"assert": [assertion]},
        "tests": [{"vars": {"case": "c1", "said": said}} for said in ("2", "3", "crash")],
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    settings = {
        "PROMPTFOO_PYTHON": sys.executable,
        "PROMPTFOO_CONFIG_DIR": str(tmp_path / "promptfoo"),
        "PROMPTFOO_DISABLE_TELEMETRY": "1",
        "PROMPTFOO_DISABLE_UPDATE": "1",
    }
    words = ["promptfoo", "eval", "-c", "config.json", "-o", "out.json", "--no-cache"]
    offline = ["bwrap", "--dev-bind", "/", "/", "--unshare-net"]
    subprocess.run(offline + words, cwd=tmp_path, env=os.environ | settings, check=False)
    rows = sorted(
        json.loads((tmp_path / "out.json").read_text())["results"]["results"],
        key=lambda row: row["testIdx"],
    )
    assert [row["success"] for row in rows] == [True, False, False]
    assert ["GradingError" in json.dumps(row["gradingResult"]) for row in rows] == [
        False,
        False,
        True,
    ]
