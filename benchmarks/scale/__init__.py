"""Speed and scale beside DINOv2-small with pgvector. docs/performance.md gives the method."""
