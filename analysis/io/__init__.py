"""Import of external trials, export of plain tables, and output directories."""
