// The list of findings, with its search, filters and order.
/* global report, allFindings, hasBaseline, html, byId, button, paged, exact, bytesOf, isLinked, findingRow, search */
/* global chosen, choose, followAddress */
/* exported showFindings */

const FIRST_ROWS = 50;

/** @type {{key: string, label: string, compare: (a: Finding, b: Finding) => number}[]} */
const ORDERS = [
  {key: 'kind', label: 'Kind', compare: (a, b) => a.kind.localeCompare(b.kind)},
  {key: 'count', label: 'Count', compare: (a, b) => b.count - a.count},
  {key: 'bytes', label: 'Bytes', compare: (a, b) => bytesOf(b) - bytesOf(a)},
  {key: '', label: 'What and where, gravest first', compare: () => 0},
];

/** @type {Record<string, (finding: Finding, value: string) => boolean>} */
const FILTERS = {
  kind: (finding, value) => finding.kind === value,
  baseline: (finding, value) => finding.baseline === value,
  process: (finding, value) => finding.processes.some((index) => report.processes[index].name === value),
  cause: (finding, value) => finding.cause === value,
};

function chosenOrder() {
  return ORDERS.find((order) => order.key === chosen('sort')) || ORDERS[ORDERS.length - 1];
}

function chosenFindings() {
  const filters = Object.keys(FILTERS).map((key) => [key, chosen(key)]).filter(([, value]) => value);
  const passing = allFindings.filter((finding) => filters.every(([key, value]) => FILTERS[key](finding, value)));
  const matches = search(passing.sort(chosenOrder().compare), chosen('q'));
  return chosen('reverse') ? matches.reverse() : matches;
}

/**
 * Each control is an element, and what makes it agree with the address.
 * @param {(changes: Record<string, string>) => void} change
 * @returns {[HTMLElement, () => void][]}
 */
function filterControls(change) {
  /** @returns {[HTMLElement, () => void]} */
  const field = (/** @type {HTMLInputElement|HTMLSelectElement} */ element) => {
    element.addEventListener('input', () => change({[element.name]: element.value}));
    return [element, () => element.value === chosen(element.name) || (element.value = chosen(element.name))];
  };
  const select = (/** @type {string} */ name, /** @type {string} */ all, /** @type {string[]} */ values) =>
    field(html('select', {name, 'aria-label': name}, html('option', {value: ''}, all), ...values.map((value) => html('option', {value}, value))));
  /** @returns {[HTMLElement, () => void]} */
  const novelty = (/** @type {string} */ value) => {
    const count = allFindings.filter((finding) => !value || finding.baseline === value).length;
    const element = button({name: 'baseline', value}, () => change({baseline: value}), `${value || 'all'} ${exact(count)}`);
    return [element, () => element.setAttribute('aria-pressed', String(chosen('baseline') === value))];
  };
  return [
    field(html('input', {type: 'search', name: 'q', 'aria-label': 'Search', placeholder: 'Search messages, stacks and processes (press /)'})),
    select('kind', 'All kinds', [...new Set(allFindings.map((finding) => finding.kind))]),
    ...report.processes.length > 1 ? [select('process', 'All processes', report.rank_order.map((index) => report.processes[index].name))] : [],
    ...hasBaseline ? ['', 'new', 'unchanged', 'fixed'].map(novelty) : [],
  ];
}

/** @param {ReturnType<chosenFindings>} matches */
function findingRows(matches) {
  const linked = matches.findIndex(({finding}) => isLinked(finding, chosen('finding')));
  return paged(matches, Math.max(FIRST_ROWS, linked + FIRST_ROWS / 2), ({finding, places}, i) => {
    const row = findingRow(finding, places, i === Math.max(linked, 0));
    row.classList.toggle('linked', i === linked);
    return row;
  });
}

function showFindings() {
  const section = byId('findings');
  const missing = html('p', {class: 'warning', role: 'alert'}, 'The finding that the link names is not in this report, or its lines have moved.');
  section.append(missing);
  followAddress(() => {
    missing.hidden = !chosen('finding') || allFindings.some((finding) => isLinked(finding, chosen('finding')));
  });
  if (allFindings.length === 0) return section.append(html('p', {class: 'dim'}, 'There are none to show.'));

  const change = (/** @type {Record<string, string>} */ changes) => {
    choose({finding: '', ...changes});
    missing.hidden = true;
    refresh();
  };
  const controls = filterControls(change);
  const status = html('span', {class: 'dim', role: 'status'});
  const clear = button({}, () => change(Object.fromEntries(['q', ...Object.keys(FILTERS)].map((key) => [key, '']))), 'Show all');
  const headings = ORDERS.map((order) => button({},
    () => change({sort: order.key, reverse: order === chosenOrder() && !chosen('reverse') ? '1' : ''}), order.label));
  const list = html('div', {});
  const refresh = () => {
    const matches = chosenFindings();
    controls.forEach(([, update]) => update());
    status.textContent = `${exact(matches.length)} of ${exact(allFindings.length)}`;
    clear.hidden = matches.length === allFindings.length;
    headings.forEach((heading, i) => heading.setAttribute('aria-pressed', String(ORDERS[i] === chosenOrder())));
    list.replaceChildren(findingRows(matches));
  };
  section.append(html('div', {class: 'controls'}, ...controls.map(([element]) => element), status, clear),
    html('div', {class: 'row heading'}, ...headings), list);
  followAddress(refresh);

  const [query] = controls[0];
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === query) return;
    event.preventDefault();
    query.focus();
  });
}
