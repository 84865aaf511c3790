"""Getting traces: prompts, teachers, response logs and datasets."""
