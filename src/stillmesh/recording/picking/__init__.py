"""What lies under a pixel, by a ray cast on the CPU."""
