"""The workbench: an HTTP API over the client, and the page that uses it."""
