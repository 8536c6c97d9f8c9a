"""The page: a web application over a workspace."""
