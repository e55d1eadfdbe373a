"""Sends a message to a queue. Keywords stand in for a model, so it needs no network or key."""

import json
import sys

KEYWORDS = {
    "billing": ["invoice", "charged", "refund"],
    "shipping": ["parcel", "delivery"],
    "account": ["password", "account"],
}
IMPROVED = {"privacy": ["erase"], "billing": ["receipt"], "shipping": ["courier"]}


def route(message: str, tables: list[dict[str, list[str]]]) -> str:
    for table in tables:
        for queue, words in table.items():
            if any(word in message.lower() for word in words):
                return queue
    return "other"


tables = [IMPROVED, KEYWORDS] if "--improved" in sys.argv else [KEYWORDS]
print(route(json.load(sys.stdin)["input"], tables))
