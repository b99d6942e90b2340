"""Many small pictures of a robot in many states. `python -m benchmarks.views` runs it."""
