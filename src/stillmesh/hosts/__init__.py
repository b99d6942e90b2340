"""Executors of packets, one for OpenGL and one for WebGL2. They decide nothing."""
