// The grid of matches. It grows as it is scrolled.

import { usePost } from "../answers.js";
import { download, post } from "../api.js";
import { count } from "../format.js";
import { Grid, Skeletons } from "../marks/grid.js";
import { Judgement, useJudging } from "../matters/judging.js";
import { focusLabelled, usePlace } from "../place.js";
import { change, remember, rememberIn, state } from "../store.js";
import { html, useEffect, useRef } from "../view.js";
import { Why } from "../why/why.js";
import { Button, Checkbox } from "../widgets/controls.js";
import { Cautions, Failure, ListEnd, Loading, Notice } from "../widgets/notices.js";
import { filterFields } from "./filters.js";
import { MatchCard, Refiners } from "./match-card.js";
import { refinementOf, settingsOf } from "./query.js";
import { Refinements, steering } from "./refinements.js";
import { ReportButtons } from "./report.js";

// Each deeper search replaces the last, since it may also find matches that belong further up.
const DEPTHS = [100, 500, 2000, 10000];
const CARDS_AT_ONCE = 50;

/** What keeps marks out of a result. It is shown with the result, since settings outlast a query. */
function narrowing({ filter_text }, { mode, threshold }) {
  const limit = threshold == null ? mode === "objects" && "the objects mode’s threshold" : `threshold ${threshold}`;
  return [filter_text, limit].filter(Boolean).join(" · ");
}

const unsearched = ({ queued, failed }) =>
  [queued && `${count(queued, "queued image")} could not be searched yet.`, failed && `${count(failed, "image")} failed to load, and could not be searched.`].filter(Boolean);

/** One card for each mark. Copies share the card of the best of them, unless they have been opened. */
function cardsOf(matches) {
  const groups = Map.groupBy(matches, (match) => match.copy_of ?? match.key);
  return [...groups].flatMap(([group, marks]) => {
    if (marks.length === 1) return [{ marks }];
    return state.memory.unfolded?.includes(group) ? marks.map((mark) => ({ marks: [mark], group })) : [{ marks, group }];
  });
}

/** `ours` is how the query looks, and `classes` are its Nice classes. */
export function Results({ query, mode, ours, classes = [] }) {
  const { at, memory } = state;
  const fieldsNow = () => ({ ...query, ...refinementOf(state.at), ...settingsOf(state.at), ...filterFields(state.at), mode });
  const search = fieldsNow();
  // How far the list has been scrolled holds only for the search that it was scrolled in.
  const signature = JSON.stringify(search);
  const { k = DEPTHS[0], shown = CARDS_AT_ONCE } = memory.extent?.signature === signature ? memory.extent : {};
  const extend = (changes) => remember({ extent: { signature, k, shown, ...changes } });

  const { answer, latest, error, busy } = usePost("results", { ...search, k, name: at.matter && ours.name, matter: state.status?.may_write ? at.matter : null });
  const entry = useRef();
  if (answer) entry.current = state.entry;
  const found = entry.current === state.entry ? latest : null; // never another query's matches
  const judging = useJudging(at.matter, found?.logged);
  usePlace(error || (answer && (!at.matter || judging)));

  // A mark that has just been judged stays, so that the next card does not slide under the pointer.
  const isHidden = ({ key }) => at.hide && judging?.entries.get(key)?.risk && !memory.judged?.includes(key);
  const all = found?.matches.map((match, index) => ({ ...match, rank: index + 1 })) ?? [];
  const cards = cardsOf(all.filter((match) => !isHidden(match)));
  const deeper = all.length === k && DEPTHS.find((depth) => depth > k);
  const more = shown < cards.length ? () => extend({ shown: shown + CARDS_AT_ONCE }) : deeper && (() => extend({ k: deeper }));
  const shared = [judging?.classes, classes, found?.classes].find((list) => list?.length);

  // Closing Why returns to the card of the mark that it showed last.
  const lastWhy = useRef();
  useEffect(() => {
    const index = cards.findIndex(({ marks }) => marks.some(({ key }) => key === (at.why ?? lastWhy.current)));
    if (index >= shown) extend({ shown: index + 1 });
    if (!at.why && index >= 0) focusLabelled(`Why ${cards[index].marks[0].key} matches`);
    lastWhy.current = at.why;
  }, [at.why]);

  function content() {
    if (error) return html`<${Failure} title="The search failed" error=${error} />`;
    if (!found) return html`<${Skeletons} length=${15} />`;
    if (!all.length) {
      const limits = narrowing(found, search);
      return html`<${Notice} title="No matches" text=${limits ? `No mark passes: ${limits}` : "There are no other marks to compare with."} />`;
    }
    const ending = all.length === k ? "One search gives no more. Add a filter to look further." : "End of the results";
    return html`
      <${Grid} label="Matches">
        ${cards.slice(0, shown).map((card) => html`<${MatchCard} key=${card.marks[0].key} ...${card} classes=${shared} judging=${judging} />`)}
      <//>
      <${ListEnd} length="${shown} ${k} ${signature}" onNear=${answer && more}>
        ${!answer ? k > DEPTHS[0] && html`<${Loading}>Finding more…<//>` : !more && ending}
      <//>
    `;
  }

  const hidden = all.filter(isHidden).length;
  const notes = found ? [narrowing(found, search), hidden && `${hidden} judged and hidden`].filter(Boolean) : [];
  const ticks = memory.ticks ?? [];
  const elsewhere = ticks.filter((key) => ![...all, ...steering()].some((match) => match.key === key)).length;
  // The settings are read when the button is pressed, since leaving a filter's box for it has just changed them.
  const report = (format) => download("report", { ...fieldsNow(), k, format, keys: state.memory.ticks, name: ours.name }, ours.name);
  const tools = (match) => html`
    <${Checkbox} checked=${ticks.includes(match.key)} onChange=${(on) => rememberIn("ticks", [match.key], on)}>Tick<//>
    <div class="row"><${Refiners} mark=${match} /></div>
  `;
  const footer = (mark) => html`
    ${steering().length > 0 && html`<p class="hint">This compares the mark with the query alone. The score at the top also counts the marks that steer the search.</p>`}
    ${judging && html`<${Judgement} key=${mark.key} mark=${mark} judging=${judging} />`}
  `;
  return html`
    <section class="results" aria-label="Results" aria-busy=${busy && !answer} tabindex="-1">
      <header class="results-header">
        <h2 role="status">
          ${error ? "" : found ? `${all.length >= DEPTHS[0] && DEPTHS.includes(all.length) ? "Closest " : ""}${count(all.length, "mark")}` : "Searching…"}
          <span class="hint">${notes.map((text) => ` · ${text}`)}</span>
        </h2>
        <div class="row wrap">
          ${judging && html`<${Checkbox} checked=${at.hide} onChange=${(hide) => (remember({ judged: [] }), change({ hide }))}>Hide judged<//>`}
          ${ticks.length > 0 && html`
            <span class="hint">${ticks.length} ticked${elsewhere > 0 && found && `, ${elsewhere} not in this list`}</span>
            <${Button} kind="quiet" onClick=${() => remember({ ticks: [] })}>Untick<//>`}
          <${ReportButtons} onReport=${report} primary=${ticks.length > 0} label=${ticks.length ? "Export these" : "Export all"} />
        </div>
      </header>
      ${!error && html`<${Cautions} texts=${found && [...found.notices, ...unsearched(state.status ?? {})]} />`}
      <${Refinements} judging=${judging} />
      ${content()}
      ${at.why != null && found && html`
        <${Why} items=${cards.flatMap(({ marks }) => marks)} ours=${() => ours} classes=${shared} tools=${tools}
          explain=${({ key }) => [post, "explain", { ...query, mode, match: key }]}
          footer=${footer} />`}
    </section>
  `;
}
