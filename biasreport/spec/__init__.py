"""The spec language: its schema, and YAML loading with errors that point at the line."""
