"""Many views of one frame, or of many frames: what each view shows, and through which camera."""
