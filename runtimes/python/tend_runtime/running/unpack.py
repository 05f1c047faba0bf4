import io
import os
import shutil
import tarfile

from ..artifact import is_inside


def place_of(name: str, folder: str) -> str:
    """Follows the links that are already unpacked, as writing there would."""
    path = os.path.realpath(os.path.join(folder, name))
    if not is_inside(folder, path):
        raise ValueError(f"{name} leads out of the artifact")
    return path


def unpack(tar: bytes, folder: str) -> None:
    """Does without extractall(), which is safe only in the later patches of Python 3.9 to 3.11."""
    folder = os.path.realpath(folder)
    with tarfile.open(fileobj=io.BytesIO(tar), mode="r:", encoding="utf-8") as archive:
        for member in archive:
            path = place_of(member.name, folder)
            os.makedirs(path if member.isdir() else os.path.dirname(path), exist_ok=True)
            if member.issym():
                os.symlink(member.linkname, path)
            elif member.islnk():
                os.link(place_of(member.linkname, folder), path)
            elif content := archive.extractfile(member):
                with open(path, "xb") as file:
                    shutil.copyfileobj(content, file)
                    os.fchmod(file.fileno(), member.mode & 0o755)
