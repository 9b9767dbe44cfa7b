"""What words in a column's name hint at. All are in lower case and without accents."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z]*|#")


def _plain(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def folded(text: str) -> str:
    return _plain(text).casefold()


def words(*lines: str) -> frozenset[str]:
    return frozenset(folded(" ".join(lines)).split())


def words_of(name: str) -> list[str]:
    """Split also where the case changes or words run together: "custID", "ORDERNO"."""
    found = [word.casefold() for word in _WORD.findall(_plain(name.replace("°", "o")))]
    if found and (joined := _RUN_TOGETHER.fullmatch(found[-1])):
        found[-1:] = filter(None, joined.groups())
    return found


def spaced(name: str) -> str:
    """Its words with a space between, for a pattern to search."""
    return " ".join(words_of(name))


def calendar_place(word: str) -> int:
    """Of a `DATE_WORD`: the months count from 0, and the weekdays follow them."""
    return (*MONTHS, *WEEKDAYS).index(word[:3].title())


THINGS = words("cust customer client user order product item record store emp account")
# Alone, these name an ID only over long or mostly different numbers: "Member" can be 0 or 1.
NUMBERED = words(
    "invoice ticket respondent patient subject participant member employee student household case",
    "serial transaction receipt policy contract session vendor supplier person acct resp hh",
    "booking visit event device shipment loan claim",
)
# Their number tells which one, and never how many.
LOCATED = words("line store branch site shop plant batch lot part model route seat")
ID = words(
    "id rowid uid uuid guid pid geoid sku ean upc gtin isbn ssn mrn seqn identifier identifiant"
)
CODE = words(
    "code key barcode fips naics codigo codice kod kode koodi kodu kodas kods код κωδικός mã clave",
    "schlüssel schluessel kennziffer kennung vorwahl indicatif insee ibge istat teryt окато октмо",
)
UNSPACED_CODE = re.compile("コード|番号|代码|代碼|编码|編碼|编号|編號|邮编|郵遞區號|코드|번호")
# Codes when they are long: "Phone" can also be what was spent on it.
POSTAL = words("zip postal pincode plz postleitzahl cep psč")
PHONE = words("phone telephone tel mobile fax telefon teléfono telefone")
# These are in the names of measures too: "Order number", but "Rooms number".
MAYBE_ID = words("number no nr num nbr # ref nummer numero numer nro número номер číslo szám")
MAYBE_CODE = words("cod cd cve cp cap pin npa ags ine nuts lau lad cbs bfs nis kennzahl индекс")
AREAS = words(
    "county municipality tract district commune gemeinde landkreis kreis municipio comune kommune",
    "kommun gemeente gmina kunta obec ward parish borough canton kanton bezirk arrondissement",
    "powiat okres prefecture município concelho distrito depcom район",
)
_RUN_TOGETHER = re.compile(
    rf"(.*(?:{'|'.join(sorted(THINGS | NUMBERED | LOCATED))}))(id|no|num|key|ref|cd)"
    r"|(.{3,}?)(number|numm?ero?|nbr|nro?|[ck]ode?|koodi|schlue?ssel|kennziffer|kennzahl|szam)"
    r"|(codigo|codice|code|numero|num|nro)(.{4,})|(cod)(.{3,})"
)
# "ARTIKELID", but not "paid" or "lipid".
ENDS_IN_ID = re.compile(r"(?<![aou])(?<!ac|gr|br|dr|he|be)(?<!lip|sol|hum|val|rap|cov)(?<![bt])id$")
AMOUNT = words(
    "total amount income salary price revenue sales turnover population value cost budget balance",
    "count spend profit wage pay pop inhabitants residents mileage distance pressure volume size",
    "coverage lines churn quality score points steps altitude elevation gdp rent",
    "visits orders purchases",
    "einwohner einwohnerzahl bevölkerung umsatz einkommen gehalt preis betrag kosten anzahl fläche",
    "habitants revenu salaire prix montant nombre ventes habitantes población ingresos salario",
    "precio importe ventas abitanti popolazione reddito prezzo população renda preço valor",
    "inwoners omzet inkomen prijs invånare befolkning ludność население выручка доход цена 人口",
)
UNIT = re.compile(r"[%$€£¥/]|[(\[_ ](k?g|lbs?|oz|[kcm]?m|h?pa|eur|usd|gbp|kwh)[)\]]?$", re.I)
COUNTER = words("index idx row")
GROUPING = words(
    "type category region channel status state country district department branch",
    "race ethnicity religion marital occupation province county",
)
LABEL = words("label labels class species target cluster segment group variety truth diagnosis")
BESIDE_LABEL = words("true known actual ground id name")
CALENDAR = words(
    "year yr quarter month week weekday day",
    "jahr quartal monat année mois año anno mes mese jaar maand",
)
PERIOD = CALENDAR | words(
    "w wk cw kw t d m y h fy qtr hour hr time period wave lag woche tag stunde semaine jour heure",
    "semana día hora trimestre settimana giorno dag неделя месяц день год 週 月 年 周 日",
)
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
DATE_WORD = re.compile(
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
    r"|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)(?![a-z])"
)
MOMENT = words("date datum fecha timestamp")
PROSE = words("comment comments notes remarks")
RECENT = words("last latest recent")
RANK = words(
    "rank ranking rang rango rangliste platz platzierung place position posición posizione puesto",
    "classement classifica percentile decile quintile quartile miejsce место ранг 順位 排名 순위",
)
# A body has one too, so the values decide.
WEIGHT = re.compile(
    r"weight|\bwt\b|wgh?t|gewicht|poids|\bpeso|\bwaga|vikt|vekt|paino|\bвес\b|^w$|权重"
)
SURVEY_WEIGHT = re.compile(
    r"(survey|sampling|design|rak(ed?|ing)|\brim|strat\w*|household|\bhh|population|probability) ?"
    r"(weight|wg?h?t)|weight(ing)? factor|^weighting$|^(fnl|final|psp|p)wgh?t|^(per|hh)wt$"
    r"|^wt(int|mec)|poids (de )?sondage|peso (amostral|muestral|campionario)|stichprobengewicht"
    r"|^[pd]weight$|gewichtung|hochrechnung|weegfactor|pondera[tdc]|factor (de )?expansion|ウェイト"
)
RATIO = words("index ratio relative rel quotient beta multiplier indice")
PERSONAL = words(
    "age gender sex married alter geschlecht âge sexe edad sexo género idade età sesso leeftijd",
    "geslacht ålder kön wiek płeć возраст пол 年齢 性別 年龄 性别",
)
DEMOGRAPHIC = PERSONAL | words(
    "born birth income salary education household children kids tenure einkommen bildung kinder",
    "haushaltsgröße revenu revenus enfants ingresos hijos renda reddito inkomen доход",
)
# What Qualtrics and LimeSurvey record beside the answers.
SURVEY_RECORDS = (
    {"Progress", "Duration (in seconds)", "LocationLatitude", "LocationLongitude"},
    {"lastpage", "seed", "interviewtime"},
)
# For latitude and for longitude, searched in a name's words with spaces between.
_LATITUDE = (
    r"latitud[a-z]*|breitengrad|breedtegraad|breddegrad|leveysaste|enlem|широта|纬度|緯度|위도"
)
_LONGITUDE = r"longitud[a-z]*|lae?ngengrad|lengtegraad|l[aeæ]ngdegrad|pituusaste|boylam|долгота"
COORDINATES = (
    re.compile(rf"{_LATITUDE}|(?:\b|(?<=geo)|(?<=gps)|(?<=pt))lat\b"),
    re.compile(
        rf"{_LONGITUDE}|经度|経度|經度|경도"
        r"|(?:\b|(?<=geo)|(?<=gps)|(?<=pt))(?:long?|lng)\b"
    ),
)
SPELLED_OUT = re.compile(_LATITUDE)
# These can be any position, or the size of a box, unless one of the next words is beside them.
AXES = (
    re.compile(r"\b(?:y|breite|szerokosc|sirka)\b"),
    re.compile(r"\b(?:x|lae?nge|długosc|delka)\b"),
)
GEOGRAPHIC = words("gps wgs geo geogr geographische geografische geograficzna zeměpisná")
# Not south or west: such degrees lack their sign. The degree sign is read as an o.
DEGREES = words("deg degrees dd o n e on oe north east")
