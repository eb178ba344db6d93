// The thumbnail of a word mark.
#import "style.typ": *
#let data = json("data.json")
#let side = data.side * 1pt
#set page(width: side, height: side, margin: side * 0.06)
#set text(font: fonts, fill: ink)
#lettering(data.words, side * 0.879)
