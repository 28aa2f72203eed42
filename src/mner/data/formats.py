"""The formats of tables, by suffix."""

TEXT_FORMATS = {".csv": "csv", ".tsv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".txt": "text"}
FORMATS = TEXT_FORMATS | {".parquet": "parquet", ".xlsx": "xlsx"}
