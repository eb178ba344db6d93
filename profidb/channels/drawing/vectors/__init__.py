"""From parts to the vectors that are indexed: shape, layout and distinctiveness."""
