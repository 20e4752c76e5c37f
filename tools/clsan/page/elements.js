// What every part of the page builds on. Text from the report only ever becomes text nodes and attribute values.
/* exported report, html, svg, byId, counted, frameName, siteName, processName, table, toggle */

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {ReportData} */
const report = JSON.parse(byId('data').textContent || '');

/**
 * @template {Element} T
 * @param {T} element @param {Record<string, string|number>} attributes @param {(Node|string)[]} children
 * @returns {T}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Record<string, string|number>} attributes @param {(Node|string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Record<string, string|number>} attributes @param {(Node|string)[]} children */
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : /(ch|s)$/.test(noun) ? 'es' : 's'}`;
}

/** @param {Frame} frame */
function frameName(frame) {
  return `${frame.name} ${frame.place.replace(/.*\//, '')}`.trim();
}

/** @param {number} id */
function siteName(id) {
  const stack = report.stacks[id];
  return stack.main < 0 ? stack.call : `${stack.call} in ${frameName(report.frames[stack.frames[stack.main]])}`;
}

/** @param {Process} process */
function processName(process) {
  return `${process.rank >= 0 ? `rank ${process.rank}` : process.pid} on ${process.host}`;
}

/** @param {string[]} headings @param {(Node|string)[][]} rows */
function table(headings, rows) {
  return html('table', {},
    html('tr', {}, ...headings.map((heading) => html('th', {scope: 'col'}, heading))),
    ...rows.map((row) => html('tr', {}, ...row.map((cell) => html('td', {}, cell)))));
}

/**
 * Buttons that choose between bytes and objects, above what `draw` makes of the choice.
 * @param {HTMLElement} section @param {boolean} hasBytes @param {(inBytes: boolean) => Node} draw
 */
function toggle(section, hasBytes, draw) {
  const picture = html('div', {});
  const buttons = ['Bytes', 'Objects'].map((label) => html('button', {type: 'button'}, label));
  const choose = (/** @type {number} */ chosen) => {
    buttons.forEach((button, i) => button.setAttribute('aria-pressed', String(i === chosen)));
    picture.replaceChildren(draw(chosen === 0));
  };
  buttons.forEach((button, i) => button.addEventListener('click', () => choose(i)));
  section.append(html('div', {class: 'controls'}, ...buttons), picture);
  choose(hasBytes ? 0 : 1);
}
