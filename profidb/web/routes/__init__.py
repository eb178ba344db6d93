"""The endpoints. Each reads its fields, calls the client and encodes the answer."""
