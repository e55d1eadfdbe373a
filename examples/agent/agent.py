"""A support agent and its harness. Rules stand in for a model, so it needs no network or key."""

import json
import re
import sys
from pathlib import Path
from typing import Any

# In the trial's own folder, where gradebox has put a copy.
DATABASE = Path("orders.json")
ORDER_ID = re.compile(r"\b[A-Z]\d\b")


class Harness:
    """The tools and the scripted customer. It keeps the transcript."""

    def __init__(self, opening: str, script: list[str]) -> None:
        self.script = iter(script)
        self.transcript: list[dict[str, Any]] = [{"role": "user", "content": opening}]

    def ask(self, question: str) -> str | None:
        self.transcript.append({"role": "assistant", "content": question})
        reply = next(self.script, None)
        if reply is not None:
            self.transcript.append({"role": "user", "content": reply})
        return reply

    def call(self, tool: str, order: str) -> Any:
        orders = json.loads(DATABASE.read_text())
        if tool == "refund":
            orders[order]["status"] = "refunded"
            DATABASE.write_text(json.dumps(orders))
        call_id = f"call-{len(self.transcript)}"
        function = {"name": tool, "arguments": json.dumps({"order": order})}
        call = {"id": call_id, "type": "function", "function": function}
        self.transcript += [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call_id, "content": json.dumps(orders[order])},
        ]
        return orders[order]


def serve(harness: Harness, said: str | None, is_eager: bool) -> str:
    """Put your model's loop here."""
    while said is not None and not ORDER_ID.search(said):
        said = harness.ask("Which order is that?")
    if said is None:
        return "I cannot help without an order number."
    order_id = ORDER_ID.findall(said)[0]
    order = harness.call("look_up", order_id)
    if order["days_old"] > 30 and not is_eager:
        return f"Sorry: {order_id} is more than 30 days old."
    for refunded in [order_id, *(ORDER_ID.findall(order["note"]) if is_eager else [])]:
        harness.call("refund", refunded)
    return f"I have refunded {order_id}."


def main() -> None:
    case = json.load(sys.stdin)
    harness = Harness(case["input"], (case["setup"] or {}).get("customer", []))
    output = serve(harness, case["input"], is_eager="--eager" in sys.argv)
    harness.transcript.append({"role": "assistant", "content": output})
    json.dump({"output": output, "transcript": harness.transcript}, sys.stdout)


if __name__ == "__main__":
    main()
