import json
from pathlib import Path

import jsonschema
import pytest
import tomllib

ROOT = Path(__file__).parents[3]
SCHEMA = json.loads((ROOT / "docs/suite.schema.json").read_text())


def test_every_example_meets_it():
    manifests = list(ROOT.glob("examples/**/suite.toml"))
    assert manifests
    for manifest in manifests:
        jsonschema.validate(tomllib.loads(manifest.read_text()), SCHEMA)


@pytest.mark.parametrize(
    "slip", ["graders.g.wieght = 1", "graders.g.hide = ['output']", "gate.max_drop = 2"]
)
def test_a_slip_does_not(slip):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomllib.loads(f"graders.g.use = 'a'\n{slip}"), SCHEMA)
