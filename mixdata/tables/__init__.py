"""The one reader and writer of table files: CSV, TSV, .xls (read only) and .xlsx."""

from mixdata.tables.cells import Cell
from mixdata.tables.delimited import format_rows
from mixdata.tables.grid import check_table_output, check_table_path, read_grid, write_grid
from mixdata.tables.limits import read_band
from mixdata.tables.mixes import (
    Mix,
    mix_columns,
    read_mixes,
    read_named_mixes,
    read_retained,
    write_mixes,
)
from mixdata.tables.table import Table, read_table, write_table
from mixdata.tables.workbooks import sheet_names

__all__ = [
    "Cell",
    "Mix",
    "Table",
    "check_table_output",
    "check_table_path",
    "format_rows",
    "mix_columns",
    "read_band",
    "read_grid",
    "read_mixes",
    "read_named_mixes",
    "read_retained",
    "read_table",
    "sheet_names",
    "write_grid",
    "write_mixes",
    "write_table",
]
