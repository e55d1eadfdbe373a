"""Reports which of a suite's scripts may return any number, as the Python package works it out."""

import json
from typing import Any

from gradebox._foreign import foreign_scripts


def grade(sample: Any) -> dict[str, Any]:
    scripts = foreign_scripts(sample.input, has_config=sample.expected)
    described = {
        name: {
            "lowest": script.lowest if script.lowest > float("-inf") else None,
            "has_raw_score_key": "raw_score" in script.keys,
        }
        for name, script in scripts.items()
    }
    return {"pass": True, "reason": json.dumps(described)}
