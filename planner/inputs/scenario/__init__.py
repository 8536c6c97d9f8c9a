"""The scenario: its schema, its files, its defaults and the fabrics that it asks for."""
