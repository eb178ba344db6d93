// What the explanation's picture and the PDF report share.

#let ink = rgb("#1c2230")
#let grey = rgb("#566074")
#let rule = rgb("#d9dde5")
#let blue = rgb("#1f6fd6")
#let accent = rgb("#d6293e")
#let fonts = ("Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", "Noto Sans CJK JP")

// Users' text. It keeps its own direction, and a long key may break anywhere rather than leave its column.
#let typed(value) = {
  let breakable = value.replace(regex("[!-~]{28,}"), run => run.text.clusters().join("\u{200b}"))
  if value.contains(regex("[\\p{Arabic}\\p{Hebrew}]")) { "\u{2068}" + breakable + "\u{2069}" } else { breakable }
}

// A mark with no picture: its words, as large as fit a square.
#let lettering(words, side) = context {
  let widest = calc.max(..words.split(regex("\\s+")).map(word => measure(text(size: side, weight: "bold", word)).width / side), 1)
  let size = calc.max(side / 14, calc.min(side / 5, side / widest * 0.95, side * 0.85 / calc.sqrt(words.clusters().len() + 1)))
  box(width: side, height: side, clip: true, align(center + horizon, par(leading: 0.45em, text(size: size, weight: "bold", typed(words)))))
}
