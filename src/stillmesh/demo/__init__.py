"""The night city of `stillmesh demo`, made with nothing but the public API."""
