"""The catalog: the schema of each row, and the tables that hold them."""
