// The buttons that download a report.

import { html } from "../view.js";
import { Button } from "../widgets/controls.js";

const FORMATS = { pdf: "PDF", html: "HTML", xlsx: "Excel", csv: "CSV" };

export const ReportButtons = ({ label, primary, onReport }) => html`
  <div class="row downloads" role="group" aria-label=${label}>
    <span class="hint">${label}</span>
    ${Object.entries(FORMATS).map(([format, name]) => html`
      <${Button} icon=${format === "pdf" && "download"} kind=${primary && format === "pdf" ? "primary" : ""} onClick=${() => onReport(format)}>${name}<//>`)}
  </div>
`;
