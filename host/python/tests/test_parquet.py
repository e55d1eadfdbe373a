"""pyarrow reads what `export` writes."""

import pyarrow.parquet as pq
from conftest import write_rows


def test_an_export_has_typed_columns(write_suite, command, tmp_path):
    outputs, run, table = (tmp_path / name for name in ("outputs.jsonl", "run", "table.parquet"))
    write_rows(outputs, [{"case": "c0", "output": "It is 0 é"}, {"case": "c1", "outage": "down"}])
    command("grade", write_suite(cases=2), outputs, "--out", run, status=3)
    command("export", run, "--out", table)
    columns = ["case", "trial", "score", "output", "g.status"]
    assert [list(row.values()) for row in pq.read_table(table).select(columns).to_pylist()] == [
        ["c0", 0, 1.0, "It is 0 é", "pass"],
        ["c1", 0, None, None, "error"],
    ]
