"""Getting a database that holds the schema: the embedded server, migrations and the extension's files."""
