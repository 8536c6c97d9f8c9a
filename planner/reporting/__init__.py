"""What people read: tables, workbooks, pages, the terminal and exports."""
