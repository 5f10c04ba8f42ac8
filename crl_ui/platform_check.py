"""Says, before anything is installed, whether the pinned packages exist for this Python.

It must run on older versions too, in order to tell their users what to install.
"""

import platform
import sys

WORKS = (
    "CRL Lab needs Python 3.15 or later on Linux, a Mac with Apple silicon, or Windows on x86-64."
)
MACHINES = {
    "Linux": ("x86_64", "aarch64"),
    "Darwin": ("arm64",),
    "Windows": ("AMD64",),
}


def problem(version: tuple[int, int], system: str, machine: str) -> str:
    """
    >>> problem((3, 15), "Darwin", "arm64")
    ''
    >>> problem((3, 14), "Linux", "x86_64")
    'This is Python 3.14.'
    >>> problem((3, 15), "Windows", "ARM64")
    'PyTorch publishes no package for Windows on ARM64.'
    """
    if version < (3, 15):
        return f"This is Python {version[0]}.{version[1]}."
    if machine not in MACHINES.get(system, ()):
        return f"PyTorch publishes no package for {system.replace('Darwin', 'macOS')} on {machine}."
    return ""


if __name__ == "__main__":
    # Windows on ARM can run the Python that was built for x86-64.
    machine = "AMD64" if "(AMD64)" in sys.version else platform.machine()
    if found := problem(sys.version_info[:2], platform.system(), machine):
        sys.exit(f"{found} {WORKS}")
