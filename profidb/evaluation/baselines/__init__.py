"""The methods that the papers compare. Nothing in the search path uses them."""
