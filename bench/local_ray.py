"""A Ray instance that stays on this machine, for the tests and the benchmark.

Left to itself, Ray listens on the network, finds its address by a route to a public DNS server, and asks the clouds'
metadata addresses where it runs, even with usage statistics off.
"""

import os
import site
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

assert "ray" not in sys.modules, "Ray reads these settings when it is imported"
os.environ |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
# Workers otherwise run at a low priority, and starve on a busy machine.
os.environ["RAY_worker_niceness"] = "0"


@contextmanager
def local_ray(cpus: int) -> Iterator[None]:
    import ray
    import ray.data

    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home:
        # With a cluster's description in the home folder, Ray does not ask which cloud this is.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        with patch.dict(os.environ, HOME=home, PYTHONUSERBASE=site.getuserbase()):
            # A TPU would make it ask for that one's metadata.
            resources = {"num_cpus": cpus, "num_gpus": 0, "resources": {"TPU": 0}, "object_store_memory": 200_000_000}
            ray.init("local", include_dashboard=False, logging_level="warning", _temp_dir=home, **resources)
            ray.data.DataContext.get_current().enable_progress_bars = False
            try:
                yield
            finally:
                ray.shutdown()
