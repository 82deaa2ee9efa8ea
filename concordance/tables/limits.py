"""How large a table may be. A study of 100,000 images, four raters and eight questions is well inside."""

from concordance.errors import InputError
from concordance.report.language import gettext as _
from concordance.text import thousands

MAX_BYTES = 250_000_000
MAX_JSON_LETTERS = 50_000_000  # JSON is parsed whole, into ten times its size
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 40_000_000
MAX_DISTINCT_CELLS = 3_000_000
MAX_SHEETS = 200
MAX_NAME_LENGTH = 255
MAX_XLSX_BYTES = 500_000_000  # once unpacked
MAX_XLSX_PART_BYTES = 50_000_000  # of each part that is held in memory whole, such as the shared strings
MAX_XLSX_ROW_BYTES = 5_000_000
MAX_XLSX_ROWS = 1_048_576  # Excel's own limit


def too_large(limit: int, unit: str) -> InputError:
    return InputError(
        _("The table is too large: it has more than %(limit)s %(unit)s. Split it into smaller files.")
        % {"limit": thousands(limit), "unit": unit}
    )


def check_size(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise too_large(limit, unit)
