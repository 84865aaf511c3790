"""The Game of 24 and Countdown in lm-evaluation-harness."""

from pathlib import Path

INCLUDE_PATH = Path(__file__).with_name("yaml")
