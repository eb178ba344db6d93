"""Why two marks match: corresponding objects, their relations, and pictures of both."""
