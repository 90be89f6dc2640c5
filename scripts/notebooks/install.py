import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path


def install_if_missing(**sources: str) -> None:
    """Install each module that cannot be imported, and change no package that is there."""
    missing = [sources[name] for name in sources if not importlib.util.find_spec(name)]
    if not missing:
        return
    pip = [sys.executable, "-m", "pip"]
    with tempfile.TemporaryDirectory() as folder:
        present = Path(folder, "present.txt")
        present.write_bytes(subprocess.check_output([*pip, "list", "--format=freeze"]))
        command = [*pip, "install", "--constraint", present, *missing]
        result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(
            f"pip could not install {' and '.join(missing)}. If a package of yours is too "
            f"old, upgrade it and restart the kernel.\n{result.stdout}{result.stderr}"
        )
    importlib.invalidate_caches()
