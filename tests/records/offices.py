"""Small records of our own, in each office's format."""


def tag(name, text):
    return f"<{name}>{text}</{name}>" if text else ""


def case(
    number, words="ACME", *, drawing="4", status="630", day="20260101", owner="Acme Inc.", nice=9, more=""
):
    """One case of a USPTO daily file, on a line of its own."""
    header = (
        f"<filing-date>20251231</filing-date><registration-date>00000000</registration-date>"
        f"<status-code>{status}</status-code>{tag('mark-identification', words)}"
        f"<mark-drawing-code>{drawing}</mark-drawing-code>"
    )
    return (
        f"<case-file>{tag('serial-number', number)}<registration-number>0000000</registration-number>"
        f"<transaction-date>{day}</transaction-date><case-file-header>{header}</case-file-header>"
        f"<classifications><classification><international-code>{nice:03}</international-code>"
        f"<us-code>021</us-code><status-code>6</status-code></classification></classifications>"
        f"<case-file-owners><case-file-owner><party-type>10</party-type><party-name>{owner}</party-name>"
        f"<address-1>1 Secret Lane</address-1></case-file-owner></case-file-owners>{more}</case-file>\n"
    )


def daily(*cases, doctype=""):
    """The first case is on line 3."""
    return (
        f'<?xml version="1.0" encoding="utf-8"?>{doctype}\n'
        "<trademark-applications-daily><application-information><file-segments><action-keys>\n"
        + "".join(cases)
        + "</action-keys></file-segments></application-information></trademark-applications-daily>\n"
    )


def mark66(number, words="", *, feature="Word", status="Registered", picture="", operation="Insert", more=""):
    return (
        f'<TradeMark operationCode="{operation}">{tag("ApplicationNumber", number)}'
        f"{tag('MarkCurrentStatusCode', status)}{tag('MarkFeature', feature)}"
        f"<WordMarkSpecification>{tag('MarkVerbalElementText', words)}</WordMarkSpecification>"
        f"<MarkImageDetails><MarkImage>{tag('MarkImageURI', picture)}</MarkImage></MarkImageDetails>"
        f"{more}</TradeMark>"
    )


def st66(*marks, sent="", after="", namespace="http://euipo.europa.eu/trademark/data"):
    return (
        f'<Transaction xmlns="{namespace}"><TransactionHeader><SenderDetails>'
        f"{tag('RequestProducerDateTime', sent)}</SenderDetails></TransactionHeader>"
        "<TradeMarkTransactionBody><TransactionContentDetails><TransactionData>"
        f"<TradeMarkDetails>{''.join(marks)}</TradeMarkDetails>{after}"
        "</TransactionData></TransactionContentDetails></TradeMarkTransactionBody></Transaction>"
    )


def figurative(number, picture, words="", sent=""):
    return st66(mark66(number, words, feature="Figurative", picture=picture), sent=sent)


def st96(office, number, body):
    return (
        '<t:TrademarkTransaction xmlns:t="http://www.wipo.int/standards/XMLSchema/ST96/Trademark" '
        'xmlns="http://www.wipo.int/standards/XMLSchema/ST96/Common"><t:TrademarkBag><t:Trademark>'
        f"<ApplicationNumber><IPOfficeCode>{office}</IPOfficeCode>"
        f"<ApplicationNumberText>{number}</ApplicationNumberText></ApplicationNumber>"
        f"{body}</t:Trademark></t:TrademarkBag></t:TrademarkTransaction>"
    )


def nest(path, text):
    """`nest("A/B", "x")` is `<A><B>x</B></A>`."""
    for name in reversed(path.split("/")):
        text = f"<{name}>{text}</{name}>"
    return text
