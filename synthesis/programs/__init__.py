"""Teachers that are programs, and so need no key."""
