// What the pictures and the PDF report share.

#let ink = rgb("#1c2230")
#let grey = rgb("#566074")
#let rule = rgb("#d9dde5")
#let blue = rgb("#1f6fd6")
#let accent = rgb("#d6293e")
#let fonts = ("Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans CJK JP")

// Chinese and Japanese draw many of the same characters differently. typesetting.py lists those that give away which
// of the Chinese forms a text is in; any other text gets the Japanese ones.
#let telltales = json("telltales.json")

// Users' text. It keeps its own direction, and a long key may break anywhere rather than leave its column.
#let typed(value) = {
  let shown = value.replace(regex("[!-~]{28,}"), run => run.text.clusters().join("\u{200b}"))
  if value.contains(regex("[\\p{Arabic}\\p{Hebrew}]")) { shown = "\u{2068}" + shown + "\u{2069}" }
  let region = telltales.keys().find(name => telltales.at(name) != "" and value.contains(regex("[" + telltales.at(name) + "]")))
  if region == none { shown } else { text(font: (..fonts.slice(0, -1), "Noto Sans CJK " + region), lang: "zh", region: if region == "TC" { "TW" }, shown) }
}

// A picture with two lines below it, as sheet.py gives them.
#let captioned(panel) = block(width: panel.side * 1pt, stack(
  spacing: 10pt,
  box(stroke: 1pt + rule, image(panel.picture, width: 100%)),
  strong(typed(panel.title)),
  text(size: 13pt, fill: grey, panel.note),
))

// A mark with no picture: its words, as large as fit a square.
#let lettering(words, side) = context {
  let widest = calc.max(..words.split(regex("\\s+")).map(word => measure(text(size: side, weight: "bold", word)).width / side), 1)
  let size = calc.max(side / 14, calc.min(side / 5, side / widest * 0.95, side * 0.8 / calc.sqrt(words.clusters().len() + 1)))
  box(width: side, height: side, clip: true, align(center + horizon, par(leading: 0.7em, text(size: size, weight: "bold", typed(words)))))
}
