"""Words in a column's name that hint at what it holds."""

import re


def _words(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


THINGS = _words("cust customer client user order product item record store emp account")
# Alone, these name an ID only over long or mostly different numbers: "Member" can be 0 or 1.
NUMBERED = _words(
    "invoice ticket respondent patient subject participant member employee student household case",
    "serial transaction receipt policy contract session vendor supplier person",
)
ID = _words("id rowid uid uuid guid pid geoid sku ean upc gtin isbn ssn mrn seqn") | {
    thing + "id" for thing in THINGS | NUMBERED
}
CODE = _words("code key barcode fips naics") | {thing + "code" for thing in THINGS}
# Codes when they are long: "Phone" can also be what was spent on it.
POSTAL = _words("zip zipcode postcode postalcode postal pincode plz postleitzahl cep")
PHONE = _words("phone telephone tel mobile fax telefon téléphone telefono teléfono telefone")
# These end the names of measures too: "Order number", but "Rooms number".
MAYBE_ID = _words("number no nr num # ref")
# "Kundennummer", "N° client", "código cliente".
FOREIGN_ID = re.compile(r"(nummer|[ns]nr)$|^(n[°º]|(c[oó]digo|codice)([ _.]|$))(?! ?de )")
AMOUNT = _words(
    "total amount income salary price revenue sales turnover population value cost budget balance"
)
COUNTER = _words("index idx row")
GROUPING = _words(
    "type category region channel status state country district department branch",
    "race ethnicity religion marital occupation province county",
)
LABEL = _words("label labels class species target cluster segment group variety truth diagnosis")
BESIDE_LABEL = _words("true known actual ground id name")
CALENDAR = _words(
    "year yr quarter month week weekday day",
    "jahr quartal monat année mois año ano anno mes mês mese jaar maand",
)
MOMENT = _words("date datum fecha timestamp")
PROSE = _words("comment comments notes remarks")
RECENT = _words("last latest recent")
# What Qualtrics and LimeSurvey record beside the answers.
SURVEY_RECORDS = (
    {"Progress", "Duration (in seconds)", "LocationLatitude", "LocationLongitude"},
    {"lastpage", "seed", "interviewtime"},
)
