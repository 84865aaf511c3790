"""The games: their puzzle sets, splits and prompts."""
