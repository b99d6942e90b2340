"""Small tools that every layer uses: arrays, boxes, colours, argument checks, change tracking."""
