"""The one client for models behind an OpenAI-compatible API."""
