"""Words and signs that mean the same in any table."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.reading.cells import Mask, Texts, mask, matches

_NO_VALUE = (
    r"(?i)^(?:[-–—−]{1,3}|\.{1,4}|…|:|\?+|n/a|n\.a\.?|nan|nat|null|\\n|<na>|\((?:blank|null|empty)\)"
    r"|#(?:n/a|nv|getting_data|[^\s!?]+[!?])|#{3,}|err:\d{3})$"
)
# Among categories these can be values: North America, no discount, grade X.
_NO_NUMBER = pa.array(
    ["na", "none", "nil", "missing", "unknown", "nd", "n.d.", "n/d", "k.a.", "x", "[x]", "*", "/"]
)

UNITS = (
    "mm|cm|m|km|in|ft|mi|miles|mg|g|kg|t|lb|lbs|oz|ml|l|L|ha|m2|km2|sq ?ft|ms|sec|min|mins|h|hr|hrs"
    "|hours?|days?|weeks?|months?|years?|yrs?|°[CF]?|km/h|mph|m/s|kWh|kW|kcal|[KMGT]B|pcs|units"
)
CURRENCIES = (
    r"[A-Z]{0,3}[$€£¥₹₩₽₺₪₫₦₱฿₴¢]|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|BRL|MXN|SEK|NOK|DKK"
    r"|PLN|CZK|HUF|ZAR|SGD|HKD|AED|RUB|TRY|KRW|RM|Rs|Rp|Fr|kr|zł|Kč|Ft|lei|円|元"
)
_TOTAL = (
    r"(?:sub|grand)?tota(?:l|ls|le|al|ux|les)|sum|summe|summa|suma|somme"
    r"|zwischensumme|(?:ins)?gesamt\w*|\w*ergebnis|overall|all|razem|celkem|итого|всего"
    r"|average|avg|mean|mittelwert|durchschnitt|moyenne|promedio"
)
_UNSPACED_TOTAL = "合計|合计|总计|小計"
TOTAL_WORDS = f"(?i){_TOTAL}|{_UNSPACED_TOTAL}"  # inside other words too
TOTALS = rf"(?i)(?:^|[^a-zà-ÿ])(?:{_TOTAL})(?:$|[^a-zà-ÿ])|{_UNSPACED_TOTAL}"
# How a title, a footnote or a detail of an export begins.
NOTE = re.compile(
    r"(?i)(?:sources?|notes?|footnotes?|quelle|fuente|copyright|generated|exported|printed|created"
    r"|page|confidential|end of|rows|records|filters?|applied|report|table)\b"
    r"|[*©†#`(\[]|\d{1,2}\) |[-_=]{3}|[^:]{1,30}:(?: |$)"
)

# One entry a language: its words for yes, then for no.
YES_NO = (
    ({"yes", "y", "true", "t"}, {"no", "n", "false", "f"}),
    ({"ja", "j", "wahr"}, {"nein", "nee", "nej", "nei", "n", "falsch"}),
    ({"oui", "vrai"}, {"non", "faux"}),
    ({"sí", "sì", "si", "sim", "verdadero"}, {"no", "não", "falso"}),
    ({"да"}, {"нет"}),
)


def no_value(text: Texts) -> Mask:
    """Cells that stand for a missing value in a column of any kind."""
    return matches(text, _NO_VALUE)


def no_number(text: Texts) -> Mask:
    """Cells that stand for a missing value among numbers, dates or yes and no."""
    return no_value(text) | mask(pc.is_in(pc.ascii_lower(text), _NO_NUMBER))
