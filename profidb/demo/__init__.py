"""Sample marks, drawn in code, and the demo that searches them."""
