"""Handing a run over as a file. Every format draws on one `Summary`."""

from clustering_core.explaining import FEWEST
from clustering_core.exporting.findings import finding
from clustering_core.exporting.formats import (
    FORMATS,
    assigned_bytes,
    check_template,
    export,
    export_bytes,
    protect_inputs,
    write_file,
    writer_for,
)
from clustering_core.exporting.rows import has_lines, has_sav
from clustering_core.exporting.scorecard import (
    DIALECTS,
    TypingTool,
    basis,
    scorecard_of,
    typing_tool,
)
from clustering_core.exporting.sheets import check_fits_excel
from clustering_core.exporting.summary import MOST_TEMPLATE_MB, Summary
