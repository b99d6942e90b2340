"""Programs as people write them, and how their cost grows with what they leave alone."""
