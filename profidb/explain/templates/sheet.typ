// Rows of captioned pictures, for `describe --draw` and the demo. A point is a pixel.
#import "style.typ": *
#let data = json("data.json")
#let gap = 28pt
#set page(width: data.width * 1pt + 2 * gap, height: auto, margin: gap)
#set text(font: fonts, size: 15pt, fill: ink)

#for row in data.rows {
  if row.heading != "" { block(above: gap, below: 14pt, text(size: 18pt, weight: "bold", typed(row.heading))) }
  block(below: gap, grid(columns: row.columns, gutter: gap, ..row.panels.map(captioned)))
  block(below: gap, for (colour, label) in row.legend {
    box(inset: (right: gap, y: 3pt))[#box(width: 12pt, height: 12pt, radius: 3pt, fill: rgb(colour)) #typed(label)]
  })
}
