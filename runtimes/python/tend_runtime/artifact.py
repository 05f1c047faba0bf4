"""What the build and run programs agree on."""

# Holds the name of the file that defines the function.
ENTRY_FILE = ".tend-entry"
# Where requirements.txt is installed.
PACKAGES_FOLDER = ".tend-packages"
# The first of these that the entry defines is the function.
HANDLER_NAMES = ("handler", "main")


def is_inside(folder: str, path: str) -> bool:
    """Both must be real paths."""
    return path == folder or path.startswith(folder + "/")
