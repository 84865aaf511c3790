"""The words that mark a dead end: those that our teachers write, and those that are read so."""

import re

NO = "no"  # after a step that leads nowhere
BACKTRACK = "Dead end. Backtrack."  # after a branch that does

REJECTS_STEP = re.compile(rf"[ :,]*{NO}[.!]? *$", re.IGNORECASE | re.MULTILINE)
TURNS_BACK = re.compile(r"backtrack|another|different|again|instead|dead end", re.IGNORECASE)
STARTS_OVER = re.compile(r"steps:|step 1\b|start (?:over|again)", re.IGNORECASE)
