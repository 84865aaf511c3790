"""The `game24` command, the pipeline that chains the stages, and the report."""
