/** The form of a rule: a range for each answer, an answer for each value, and what they come to. */
import { call } from "../api.js";
import { byId, el, pageData } from "../dom.js";

const { field, answers, cases } = pageData("editor");
const form = byId("rule");
const placeOf = (answer) => answers.findIndex((each) => JSON.stringify(each.answer) === JSON.stringify(answer));
const hue = ({ colour }) => (colour ? `hue-${colour}` : "");
const number = (n) => n.toLocaleString("en");
const items = (n) => `${number(n)} item${n === 1 ? "" : "s"}`;

// By value, the place of the answer that was picked for it.
const picked = new Map(cases.flatMap((each) => each.values.map((value) => [value, placeOf(each.answer)])));
const selects = new Map();
const ranges = answers.flatMap((answer, place) => {
  const saved = cases.filter((each) => placeOf(each.answer) === place && (each.low ?? each.high) !== null);
  return (saved.length ? saved : [{}]).map(({ low, high }) => {
    const end = (word, value) =>
      el("input", { type: "number", step: "any", value, placeholder: "any", "aria-label": `${answer.name}: ${word}` });
    return { place, low: end("from", low), high: end("to", high) };
  });
});
let latest = 0;

function currentCases() {
  const end = (input) => (input.value === "" ? null : Number(input.value));
  const byRange = ranges
    .filter(({ low, high }) => low.value !== "" || high.value !== "")
    .map(({ place, low, high }) => ({ answer: answers[place].answer, low: end(low), high: end(high) }));
  const byValue = answers.map(({ answer }, place) => ({
    answer,
    values: [...picked].filter(([, chosen]) => chosen === place).map(([value]) => value),
  }));
  return [...byRange, ...byValue.filter((each) => each.values.length)];
}

async function refresh() {
  const now = currentCases();
  const turn = ++latest;
  form.elements.cases.value = JSON.stringify(now);
  try {
    const found = await call("POST", form.dataset.preview, { field, cases: now });
    if (turn === latest) show(found, now.map((each) => placeOf(each.answer)));
  } catch (error) {
    if (turn === latest) byId("outcome").replaceChildren(el("p", { class: "notice bad" }, error.message));
  }
}

function addRow({ value, items: count }) {
  const options = answers.map(({ name }, place) => el("option", { value: place }, name));
  const select = el("select", { "aria-label": `${value} becomes` }, el("option", { value: "" }, "no label"), options);
  select.addEventListener("input", () => (select.value ? picked.set(value, Number(select.value)) : picked.delete(value)));
  selects.set(value, select);
  const name = el("th", { scope: "row", dir: "auto" }, value.length > 80 ? `${value.slice(0, 80)}…` : value);
  byId("values").append(el("tr", {}, name, el("td", { class: "num" }, number(count)), el("td", {}, select)));
}

/** `places` has the answer of each case that was sent. */
function show(found, places) {
  for (const row of found.values) {
    if (!selects.has(row.value)) addRow(row);
    const select = selects.get(row.value);
    select.value = places[row.case] ?? "";
    select.disabled = row.case !== null && !picked.has(row.value); // a range has it
  }
  byId("ranges").hidden &&= !found.values.some((row) => row.number);
  byId("rest").hidden = found.distinct <= found.values.length;
  byId("rest").textContent = `These are the commonest of ${number(found.distinct)} values.`;

  const shares = answers
    .map((answer, place) => ({ ...answer, count: found.by_case.reduce((sum, n, at) => sum + n * (places[at] === place), 0) }))
    .filter((each) => each.count);
  const bar = (name, count) => {
    const part = el("span", { class: name });
    part.style.flexGrow = count;
    return count ? part : null;
  };
  const among = found.counted < found.items ? `a sample of ${number(found.counted)} of the ${items(found.items)}` : items(found.items);
  const sentence = places.length
    ? `The rule labels ${number(found.counted - found.unlabeled)} of ${among}, and leaves ${number(found.unlabeled)} unlabeled.`
    : "Say which values get which label. All others stay unlabeled.";
  byId("outcome").replaceChildren(
    el("p", { class: "verdict" }, sentence, found.lacking > 0 && ` ${items(found.lacking)} ha${found.lacking === 1 ? "s" : "ve"} no value here.`),
    el("div", { class: "shares", "aria-hidden": "true" }, shares.map((each) => bar(hue(each), each.count)), bar("unlabeled", found.unlabeled)),
    el("p", { class: "chips" }, shares.map((each) => el("span", { class: `chip ${hue(each)}` }, `${each.name}: ${number(each.count)}`))),
  );
}

for (const { place, low, high } of ranges) {
  const chip = el("span", { class: `chip ${hue(answers[place])}`, dir: "auto" }, answers[place].name);
  byId("ranges").querySelector(".ranges").append(chip, low, el("span", { class: "soft" }, "to"), high);
}
byId("ranges").hidden = ranges.every(({ low, high }) => low.value === "" && high.value === "");
form.addEventListener("input", refresh);
refresh();
