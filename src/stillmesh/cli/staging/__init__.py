"""Setting a loaded model up to be looked at: its camera, light and point clouds."""
