"""A reward server as people write one today."""

from fastapi import FastAPI
from math_verify import parse, verify

app = FastAPI()


# math-verify's timeouts are signals, so it must run on the main thread, as an `async` route does.
async def reward(sample: dict[str, str]) -> float:
    return float(verify(parse(f"$\\boxed{{{sample['label']}}}$"), parse(sample["response"])))


app.post("/slime")(reward)
