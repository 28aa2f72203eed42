"""How a model ships: the pipeline, remote code, model card and backends."""
