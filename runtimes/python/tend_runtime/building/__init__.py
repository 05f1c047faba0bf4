"""The build program."""
