import { html } from "../view.js";

// Strokes on a 24 × 24 grid.
const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2",
  bell: "M6 16v-5a6 6 0 0 1 12 0v5l2 2H4zM10 21h4",
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "m6 6 12 12M18 6 6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  crop: "M7 3v14h14M3 7h14v14",
  download: "M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 20h14",
  folder: "M3 6h6l2 2.5h10V19H3z",
  image: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 4M15.5 9v.2",
  leave: "M10 4H5v16h5M10 12h10m-4-4 4 4-4 4",
  left: "m14.5 6-6 6 6 6",
  like: "M7 11v9H4v-9zM7 11l4-7c2 0 2.6 1.4 2.2 3l-.6 3H19c1 0 1.7 1 1.4 2l-1.8 6.5c-.2.9-1 1.5-2 1.5H7",
  mirror: "M12 3v18M8.5 7 3 17h5.5zM15.5 7 21 17h-5.5z",
  pencil: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  plus: "M12 5v14M5 12h14",
  pointer: "m6 4 13 7.5-6 1.5-2.5 6z",
  record: "M6 3h9l4 4v14H6zM9.5 11h6M9.5 15h6",
  right: "m9.5 6 6 6-6 6",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0M15.3 15.3 20.5 20.5",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  turn: "M19.5 13a7.5 7.5 0 1 1-2.2-6.3L20 9.5M20 4.5v5h-5",
  undo: "M9 5 4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  unlike: "M17 13V4h3v9zM17 13l-4 7c-2 0-2.6-1.4-2.2-3l.6-3H5c-1 0-1.7-1-1.4-2l1.8-6.5c.2-.9 1-1.5 2-1.5H17",
  upload: "M12 16V5M7.5 9.5 12 5l4.5 4.5M5 20h14",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
