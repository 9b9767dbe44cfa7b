"""What the words in the names of a transaction's columns hint at, in lower case without accents."""

import re

from clustering_core.preparing import vocabulary

words = vocabulary.words


# What analysts group, most often first, by the plural that an offer uses.
THINGS = {
    "customers": words(
        "customer cust client buyer shopper purchaser kunde kunden kd kdnr debitor cliente",
        "klant klient kund asiakas müşteri клиент покупатель 顧客 客户 得意先 고객",
    ),
    "members": words("member loyalty mitglied socio adherent 会員 会员"),
    "users": words("user visitor player nutzer usuario utilisateur ユーザー 用户"),
    "accounts": words("account acct konto compte cuenta"),
    "cards": words("card cc cardholder"),
    **{f"{noun}s": words(noun) for noun in ("household", "guest")},
    "donors": words("donor constituent supporter"),
    "patients": words("patient mrn"),
    **{f"{noun}s": words(noun) for noun in ("subscriber", "passenger", "student")},
    "email addresses": words("email mail"),
    "products": words(
        "product prod item sku stock article artikel produkt produit producto articulo prodotto",
        "produto товар 商品 产品 상품",
    ),
    "stores": words("store shop branch outlet filiale magasin tienda loja negozio 店舗 门店"),
    "suppliers": words("supplier vendor seller merchant lieferant fournisseur proveedor"),
}
NOT_BUYERS = {"products", "stores", "suppliers"}
PLACE = words("city town street address stadt ort ville ciudad time phone")
# Beside a thing's name, these leave it the thing itself: "Customer No", but not "Customer type".
IDENTIFYING = vocabulary.ID | vocabulary.CODE | vocabulary.MAYBE_ID | words("cod cd n unique hash")
NAMING = words("name names nom nombre nome naam title address email mail e 名")
FILLER = words("de du del der di da do of the")
ORDER = words(
    "order invoice inv transaction trans txn tx receipt basket ticket bill booking purchase sale",
    "document doc visit session auftrag auftrags bestellung bestell rechnung rechnungs beleg bon",
    "commande facture pedido factura ordine fattura factuur bestelling faktura заказ чек",
    "encounter tilaus lasku zamówienie zamówienia 注文 伝票 订单 주문",
)
DATE = vocabulary.MOMENT | words("dt data dato day tag 日付 日期")
OTHER_DATE = words(
    "ship shipped shipping delivery delivered due birth dob born signup join joined registered",
    "registration since first last expiry return updated modified liefer geburt livraison entrega",
)
AMOUNT = words(
    "sales revenue amount amt total subtotal value spend spent turnover paid payment net gross gmv",
    "extended ext umsatz betrag summe gesamt netto brutto wert erlös montant ventes importe monto",
    "ventas valor totale importo bedrag omzet belopp kwota wartość сумма выручка",
    "charges debit withdrawal mrr 金額 売上 金额 금액",
)
QUANTITY = words(
    "quantity qty units pieces pcs menge anzahl stück quantité qté cantidad unidades quantidade",
    "qtd quantità aantal antal ilość количество 数量 個数 수량",
)
PRICE = words("price preis prix precio preço prezzo prijs pris cena цена 単価 单价 価格 단가")
EACH = words("unit each per einzel unitaire unitario stuk list msrp")
SIDE_AMOUNT = words(
    "tax vat gst mwst steuer tva iva shipping freight postage fee tip cost cogs kosten coût costo",
    "profit margin gewinn marge beneficio discount disc rabatt remise descuento refund points",
)
DISCOUNT = words("discount disc rabatt remise descuento desconto sconto korting скидка")
RATE = DISCOUNT | words(
    "rate ratio pct percent percentage share margin avg average mean rating score age temperature",
    "days temp level index balance satz quote taux tasa lat latitude lon lng longitude",
)
# Heading a first column, these say that the things measured are the other columns.
VARIABLES = words(
    "gene genes probe probeset transcript protein metabolite otu asv taxon wavelength wavenumber",
    "variable feature attribute indicator",
)

_BESIDE = IDENTIFYING | NAMING | FILLER
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_NO_KEY = re.compile(
    r"0+|-1|9{4,}|[-?.]+|\(?(n/?a|none|null|nan|blank|unknown|guest|anonymous|walk[- ]?in|cash"
    r"|not set|unbekannt|gast|anonym|laufkunde|barverkauf|inconnu|anonyme|desconocido|anonimo)"
    r"( customer| checkout| sale)?\)?"
)


def hints(name: str, wanted: frozenset[str]) -> bool:
    """Whether the name has one of these words, alone or in a compound such as "Nettoumsatz"."""
    own = vocabulary.words_of(name)
    inner = [word for word in wanted if len(word) > 4 or _UNSPACED.search(word)]
    return not wanted.isdisjoint(own) or any(
        word.startswith(part) or word.endswith(part) for word in own for part in inner
    )


def only_names(name: str, wanted: frozenset[str]) -> bool:
    """Whether the name is that of such a thing, its ID or its name, and says nothing else."""
    rest = [w for w in vocabulary.words_of(name) if w in wanted or w not in _BESIDE]
    rest = [
        re.sub("(?<=.)(id|コード|番号|编号|번호|名|name)$", "", w) if w not in wanted else w
        for w in rest
    ]
    return bool(rest) and wanted.issuperset(rest)


def no_key(cell: str) -> bool:
    return bool(_NO_KEY.fullmatch(vocabulary.folded(cell).strip()))


def natural_order(label: str) -> tuple[int, list[tuple[int, str]]]:
    """W2 comes before W10, and months and weekdays as in the calendar."""
    if vocabulary.DATE_WORD.fullmatch(label.casefold()):
        return vocabulary.calendar_place(label), []
    parts = re.findall(r"([0-9]{1,18})|([^0-9]+)", label)
    return 99, [(int(digits or -1), text) for digits, text in parts]
