"""Charts and drawings, for pages and workbooks."""
