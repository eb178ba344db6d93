"""From pixels to shapes: find the background, then part ink from it and colour from colour."""
