"""Ten kinds of look-alike search, built from public drawings, with profidb beside its peers."""
