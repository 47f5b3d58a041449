"""Files as people save them: lines of text, tables, and their headers and columns."""
