// The picture of an explanation. A point is a pixel.
#import "style.typ": *
#let data = json("data.json")
#let side = data.side * 1pt
#let gap = 28pt
#set page(width: 3 * side + 4 * gap, height: auto, margin: gap)
#set text(font: fonts, size: 15pt, fill: ink)

#text(size: 26pt, weight: "bold")[Score #data.score]

#grid(columns: (side,) * 3, column-gutter: gap, ..data.panels.map(captioned))
#v(8pt)
#grid(
  columns: (2 * side + gap, side), column-gutter: gap,
  for sentence in data.summary { par(typed(sentence)) },
  grid(
    columns: (80pt, 1fr, auto), gutter: 12pt, align: horizon,
    ..data.channels.map(channel => (
      text(fill: if channel.carried { ink } else { grey }, channel.label),
      box(width: 100%, height: 8pt, radius: 4pt, fill: rgb("#e9ecf2"), box(
        width: channel.adds * 100%, height: 8pt, radius: 4pt, fill: if channel.carried { blue } else { rgb("#aab2c0") })),
      text(fill: grey, channel.shown),
    )).flatten(),
  ),
)
