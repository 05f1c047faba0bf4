"""The python Runtime. It is one package, so that a function may name its modules freely."""
