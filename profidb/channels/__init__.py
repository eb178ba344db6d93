"""The kinds of evidence that marks are compared by."""
