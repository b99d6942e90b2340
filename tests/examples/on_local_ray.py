"""Run a script against a small Ray cluster that stays on the loopback interface.

python on_local_ray.py script.py [arguments]
"""

import os
import runpy
import sys
import tempfile
from unittest import mock

# Ray reads these as it is imported. The second makes a node's address 127.0.0.1.
os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import ray

with tempfile.TemporaryDirectory(prefix="ray") as logs:
    os.environ["HOME"] = logs  # where Ray saves a token for the cluster
    # Even with the dashboard and usage statistics off, Ray starts their process, and it asks the
    # cloud providers' metadata addresses where it is running. Actors do not need that process.
    with mock.patch("ray._private.node.Node.start_api_server"):
        ray.init(
            address="local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100 * 2**20,
            _temp_dir=logs,
        )
    try:
        del sys.argv[0]
        runpy.run_path(sys.argv[0], run_name="__main__")
    finally:
        ray.shutdown()
