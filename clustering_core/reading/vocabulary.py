"""Words and signs that mean the same in any table."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from clustering_core.arrays import Flags
from clustering_core.reading.cells import Texts, mask, matches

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
    "|stars?"
)
CURRENCIES = (
    r"[A-Z]{0,3}[$€£¥₹₩₽₺₪₫₦₱฿₴¢]|USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|BRL|MXN|SEK|NOK|DKK"
    r"|PLN|CZK|HUF|ZAR|SGD|HKD|AED|RUB|TRY|KRW|RM|K[Ss]h|S/|Rs|Rp|Fr|kr|zł|Kč|Ft|lei|円|元"
)
# ISO 4217, without those that name other things too, such as ALL, TOP, CUP and AMD.
CURRENCY_CODES = (
    "PHP|IDR|MYR|THB|VND|TWD|PKR|BDT|LKR|NPR|MMK|KHR|LAK|MNT|KZT|UZS|AZN|GEL|UAH|BYN|MDL|RON|BGN"
    "|RSD|MKD|BAM|HRK|ISK|ILS|SAR|QAR|KWD|BHD|OMR|JOD|LBP|IQD|IRR|EGP|MAD|TND|DZD|NGN|GHS|KES|TZS"
    "|UGX|RWF|ETB|ZMW|BWP|MUR|MZN|AOA|XOF|XAF|ARS|CLP|COP|PEN|UYU|PYG|VES|CRC|GTQ|DOP|JMD|TTD|FJD"
)
CURRENCY_WORDS = (
    r"euros?|eur|usd|gbp|(?:us )?dollars?|d[oó]lar(?:es)?|pounds?|francs?|franken|yen|yuan|won"
    "|rupees?|rupiah|ringgit|baht|pesos?|reais|rand|naira|shillings?|dirhams?|riyals?|dinars?|lira"
    "|kron(?:a|e|er|or)|z[lł]ot(?:y|ych)|forints?|ro?ubles?|cents?|php|руб|рублей|грн|лв|원"
)
# What a rate is for each of, besides a unit.
PERIODS = (
    "mo|mth|wk|annum|quarter|night|user|seat|person|head|item|piece|each"
    "|monat|jahr|woche|tag|std|stunde|stück|mois|an|jour|heure|mes|mês|año|ano|d[ií]a|hora"
)
# A pattern, and how units that match it are spelled. They apply in turn.
UNIT_SPELLINGS = (
    (r"(?i)(?:^| )(?:per|pro|par|por|an?) | */ *", "/"),
    (r" ?p\.a\.", "/year"),
    (r" ?pcm$", "/month"),
    (r"\.$| (?=/)", ""),
    (r"(?<=\w\w)s(?=/|$)", ""),
    (r"(?i)^(?:USD|US\$|(?:us )?dollar)(?=/|$)", "$"),
    (r"(?i)^euro?(?=/|$)", "€"),
    (r"(?i)GBP", "£"),
    (r"(?i)/(?:mo|mth|month)$", "/month"),
    (r"(?i)/(?:yr|year|annum)$", "/year"),
    (r"(?i)/wk$", "/week"),
    (r"(?i)/(?:hr|hour)$", "/h"),
)
DITTO_MARKS = pa.array(
    [
        '"',
        "''",
        "”",
        "“",
        "„",
        "〃",
        "″",
        '-"-',
        '- " -',
        "-//-",
        "ditto",
        "Ditto",
        "dito",
        "dto.",
        "do.",
    ]
)
# Beside these, "do." is Thursday or Sunday.
WEEKDAYS = pa.array(["mo.", "ma.", "di.", "mi.", "wo.", "fr.", "vr.", "sa.", "za.", "lu.", "vi."])

# In English, these also begin names: Average Joe's, Mean Green.
_ENGLISH_AVERAGE = "average|avg|mean"
_OTHER_AVERAGE = (
    r"mittelwert|\w*durchschnitt|moyenne|promedio|gemiddelde|średnia|průměr|média|átlag"
    r"|\w*(?:genomsnitt|gennemsnit|gjennomsnitt)|keskiarvo|ortalama\w*|среднее|в среднем"
)
_AVERAGE = f"{_ENGLISH_AVERAGE}|{_OTHER_AVERAGE}"
_TOTAL = (
    r"(?:sub|grand)?tota(?:l|ls|le|al|ux|les|lt)|sum|summe|summa|suma|somme|toplam|összesen"
    r"|zwischensumme|(?:ins)?gesamt\w*|\w*ergebnis|overall|all|razem|ogółem|celkem|итого|всего"
    "|yhteensä|i ?alt|jumlah|σύνολο"
)
_UNSPACED_TOTAL = "合計|合计|总计|総計|小計|합계|총계|總計"


def _words(spaced: str, unspaced: str) -> str:
    return rf"(?i)(?:^|[^a-zà-ÿ])(?:{spaced})(?:$|[^a-zà-ÿ])|{unspaced}"


def _alone(words: str) -> str:
    """With nothing else but such words as "value": Max Planck and Median Ltd are names."""
    filler = (
        r"(?:[-–.:*_ ]|value|score|overall|national|all|of|the|wert|valeur|valore?|値|值|\(.*\))*"
    )
    return rf"(?i)^{filler}(?:{words}){filler}$"


TOTALS = _words(f"{_TOTAL}|{_AVERAGE}|^m[eé]dia$", f"{_UNSPACED_TOTAL}|平均|평균")
# Quicker to search for, since they may stand inside other words.
TOTAL_WORDS = f"(?i){_TOTAL}|{_AVERAGE}|m[eé]dia|{_UNSPACED_TOTAL}|平均|평균".replace(r"\w*", "")
# Labels that mean an average wherever their row stands: "OECD average", "Moyenne nationale".
NAMED_AVERAGE = (
    rf"(?i)(?:^|[^a-zà-ÿ])(?:{_AVERAGE})(?: \(.*\)| na[ct]ional\w*)?\W*$|平均$"
    r"|^m[eé]dia (?:na[cz]ional|pondera|gener|geral)"
)
# Labels of the rows at either end of a table, by NumPy's name for their statistic.
STATISTICS = {
    "sum": _words(_TOTAL, _UNSPACED_TOTAL),
    "mean": _words(
        rf"{_OTHER_AVERAGE}|(?:{_ENGLISH_AVERAGE})\W+(?:of|for|all|per|across|in|value|score|EU)",
        rf"{NAMED_AVERAGE}|平均|평균|^(?:all|overall|national|nationwide|(?:ins)?gesamt|ø)$",
    ),
    "median": _alone("m[eé]dian[ae]?|mediaan|медиана|中央|中位数|50 ?%|q2|p50"),
    "min": _alone("min|m[ií]nim(?:um|o|al)|lowest|smallest|мин|минимум|最小"),
    "max": _alone("ma(?:x|ks)|m[aá](?:x|ks|ss)im(?:um|o|al)|highest|largest|макс|максимум|最大"),
    "quartile": _alone(r"q[13]|p[27]5|[27]5 ?%|[27]5th percentile|.*[qc]uartil.*"),
    "ptp": _alone("range|spannweite|étendue|rango|размах"),
    "std": _words(
        r"sd|std|st\.? ?dev|stddev|deviation|\w*abweichung|[eé]cart.type|desv\S*", "偏差"
    ),
    "var": _words("var|varian(?:ce|z|za)", "分散"),
    "count": _words("n|count|anzahl|nombre|effectif|recuento|количество", "件数"),
}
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
    # Tick boxes, as survey tools export them.
    ({"selected", "checked"}, {"not selected", "unselected", "not checked", "unchecked"}),
    ({"mentioned", "quoted"}, {"not mentioned", "not quoted"}),
)


def no_value(text: Texts) -> Flags:
    """Cells that stand for a missing value in a column of any kind."""
    return matches(text, _NO_VALUE)


def no_number(text: Texts) -> Flags:
    """Cells that stand for a missing value among numbers, dates or yes and no."""
    return no_value(text) | mask(pc.is_in(pc.ascii_lower(text), _NO_NUMBER))
