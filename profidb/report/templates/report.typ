// The PDF report. profidb/report/pages.py gives its texts, and report.html lays out the same ones.
#import "style.typ": *
#let data = json("data.json")
#let tints = (  // ground and ink
  high: ("#fde3e1", "#a11a12"), medium: ("#fdeecd", "#7d4e00"), low: ("#e0edfd", "#17529e"),
  "none": ("#dff3e6", "#14633a"), open: ("#eef0f4", "#475063"),
)
#let alarm = rgb("#b42318")

#set document(title: data.title)
#set text(font: fonts, size: 9pt, fill: ink)
#set par(leading: 0.6em)
#set page(paper: "a4", margin: (x: 18mm, top: 18mm, bottom: 20mm), footer: context text(size: 7.5pt, fill: grey)[
  #typed(data.title) · #data.made #h(1fr) Page #counter(page).display("1 of 1", both: true)
])
#set table(stroke: (bottom: 0.4pt + rule, rest: none), inset: (left: 0pt, right: 7pt, y: 5pt))
#show heading: set block(above: 20pt, below: 10pt)
#show heading: set text(size: 13pt)

#let quiet(body) = text(fill: grey, weight: "regular", body)
#let head(..titles) = table.header(..titles.pos().map(title => text(fill: grey, weight: "bold", size: 8pt, title)))
#let facts(entries, width: 24mm) = grid(
  columns: (width, 1fr), column-gutter: 6pt, row-gutter: 6pt,
  ..entries.map(((label, value)) => (quiet(typed(label)), typed(value))).flatten(),
)
#let verdict(entry) = {
  let (ground, colour) = tints.at(if entry.risk == none { "open" } else { entry.risk }).map(rgb)
  let label = if entry.risk == none { entry.band } else { entry.risk_label }
  box(fill: ground, radius: 3pt, inset: (x: 5pt), outset: (y: 3pt), text(size: 8pt, weight: "bold", fill: colour, label))
}

#let mark(figure, side) = box(width: side, height: side, fill: white, stroke: 0.5pt + rule, radius: 3pt, align(center + horizon, {
  let inner = side - 5mm
  if figure.picture != none {
    let scale = inner / calc.max(figure.width, figure.height)
    let (width, height) = (figure.width * scale, figure.height * scale)
    box(width: width, height: height, {
      image(figure.picture, width: width, height: height)
      if figure.frame != none {
        let (l, t, r, b) = figure.frame.map(share => share / 100)
        place(top + left, dx: l * width - 2pt, dy: t * height - 2pt, rect(
          width: (1 - l - r) * width + 4pt, height: (1 - t - b) * height + 4pt, radius: 2pt, stroke: 1.1pt + accent))
      }
    })
  } else if figure.words != none { lettering(figure.words, inner) } else { quiet[No picture] }
}))

#let card(entry, id) = block(breakable: entry.long, width: 100%, stroke: (top: 0.6pt + rule), inset: (top: 10pt), below: 14pt, {
  block(sticky: true, grid(
    columns: (1fr, auto, auto), column-gutter: 10pt,
    [#text(size: 10.5pt, weight: "bold")[#entry.rank. #typed(entry.words)] #h(3pt) #quiet(typed(entry.key)) #metadata(none) #label(id)],
    quiet[Likeness #entry.score], verdict(entry),
  ))
  let captioned(figure, caption) = block(breakable: false, stack(spacing: 4pt, mark(figure, 38mm), align(center, text(size: 7.5pt, quiet(caption)))))
  grid(
    columns: (38mm, 38mm, 1fr), column-gutter: (3mm, 5mm),
    captioned(entry.query, entry.query_label), captioned(entry.figure, [Mark found]), facts(entry.record, width: 26mm),
  )
  if entry.warning != none { par(text(fill: alarm, entry.warning)) }
  facts(entry.remarks, width: 16mm)
})

#let summary(section, number) = {
  heading[Summary]
  if section.risks != () {
    grid(columns: (1fr,) * section.risks.len(), column-gutter: 6pt, ..section.risks.map(risk => {
      let (ground, colour) = tints.at(if risk.count > 0 { risk.risk } else { "open" }).map(rgb)
      block(width: 100%, fill: ground, radius: 4pt, inset: 9pt, text(fill: colour, stack(
        spacing: 6pt, text(size: 17pt, weight: "bold", str(risk.count)), risk.label)))
    }))
  }
  if section.entries == () { return par[No marks are on the shortlist.] }
  // A column that no record fills is left out.
  let fields = (("owner", [Owner], 1fr), ("status", [Status], 19mm), ("nice", [Classes], 20mm)).filter(
    field => section.entries.any(entry => entry.at(field.first()) != ""))
  table(
    columns: (9mm, 1.2fr, ..fields.map(field => field.last()), auto),
    head([No.], [Mark], ..fields.map(field => field.at(1)), if section.risks == () [Likeness] else [Risk]),
    ..section.entries.enumerate().map(((n, entry)) => (
      entry.rank,
      link(label("mark-" + str(number) + "-" + str(n)), if entry.words == "" { typed(entry.key) } else [
        #strong(typed(entry.words)) \ #text(size: 8pt, quiet(typed(entry.key)))
      ]),
      ..fields.map(field => typed(entry.at(field.first()))), verdict(entry),
    ).map(cell => table.cell(breakable: false, cell))).flatten(),
  )
}

#block(width: 100%, stroke: (bottom: 1.2pt + ink), inset: (bottom: 10pt), below: 16pt, grid(
  columns: (1fr, auto), align: bottom, text(size: 20pt, weight: "bold", typed(data.title)), quiet(data.made)))

#if data.sections == () [There is nothing to report.]
#if data.sections.len() > 1 {
  table(
    columns: (1fr, auto, 1fr, auto), head([Query], [Marks], [First], [Likeness]),
    ..data.sections.map(section => (typed(section.name), ..if section.error != none {
      (table.cell(colspan: 3, text(fill: alarm)[Not searched]),)
    } else {
      let first = section.entries.at(0, default: (key: "", score: ""))
      (str(section.entries.len()), typed(first.key), first.score)
    })).flatten(),
  )
}

#for (number, section) in data.sections.enumerate() {
  block(width: 100%, fill: rgb("#f3f5f9"), radius: 5pt, inset: 12pt, above: 18pt, below: 14pt, sticky: section.entries != (), grid(
    columns: (50mm, 1fr), column-gutter: 16pt, align: horizon, block(breakable: false, mark(section.figure, 50mm)), {
      text(size: 7.5pt, tracking: 0.08em, weight: "bold", fill: grey, upper(data.query_label))
      block(above: 8pt, below: 12pt, text(size: 15pt, weight: "bold", typed(section.name)))
      facts(section.facts, width: 18mm)
      if section.error != none { par(text(fill: alarm)[Not searched: #typed(section.error)]) }
    }))
  if data.is_matter or data.sections.len() == 1 and section.entries != () {
    summary(section, number)
    if section.entries != () { heading[The marks] }
  }
  for (n, entry) in section.entries.enumerate() { card(entry, "mark-" + str(number) + "-" + str(n)) }
}

#if data.sections != () {
  heading[What was searched]
  if data.searches == () [No search has been made in this matter.]
  for search in data.searches {
    block(width: 100%, stroke: (top: 0.6pt + rule), inset: (top: 9pt), below: 12pt, {
      block(sticky: true, below: 8pt, strong(typed(search.title)))
      facts(search.facts)
    })
  }
}
#block(above: 18pt, text(size: 8pt, fill: grey)[#data.caveat Made with profidb #data.version.])
