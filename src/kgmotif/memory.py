"""How much memory a job may still take."""

from contextlib import suppress
from pathlib import Path

# Where Linux shows a container its own limit, in versions 2 and 1 of control groups.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_memory() -> int:
    """The bytes that this process can take without swapping or passing its container's limit."""
    import psutil

    available = int(psutil.virtual_memory().available)
    in_use = int(psutil.Process().memory_info().rss)
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # There is no such file, or it says "max".
            available = min(available, int(Path(path).read_text()) - in_use)
    return available
