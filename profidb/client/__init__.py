"""The Python API: operations written once, and a blocking and an asynchronous client that run them."""
