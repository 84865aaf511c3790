"""What is kept on disk: tables, puzzle files, response logs, datasets and run folders."""
