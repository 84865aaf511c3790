"""A whole comparison of models, methods and puzzle sets, from one YAML file."""
