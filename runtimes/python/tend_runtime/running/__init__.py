"""The run program."""
