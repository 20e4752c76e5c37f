// What every part of the page is built of. Text from the report only ever becomes text nodes and attribute values.
/* exported html, svg, byId, button, fold, table, paged */

/** @param {string} id @returns {HTMLElement} */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {Element} T
 * @param {T} element @param {Record<string, string|number>} attributes @param {Child[]} children
 * @returns {T}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag @param {Record<string, string|number>} attributes @param {Child[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Record<string, string|number>} attributes @param {Child[]} children */
function svg(tag, attributes, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

/** @param {Record<string, string|number>} attributes @param {() => void} action @param {Child[]} children */
function button(attributes, action, ...children) {
  const element = html('button', {type: 'button', ...attributes}, ...children);
  element.addEventListener('click', action);
  return element;
}

/**
 * Its body is built when it is first opened.
 * @param {HTMLElement} summary @param {() => Node} body @param {boolean} open
 */
function fold(summary, body, open = false) {
  const details = html('details', {}, summary);
  const build = () => details.childElementCount === 1 && details.append(body());
  summary.addEventListener('click', build);
  details.open = open;
  if (open) build();
  return details;
}

/**
 * In a narrow window each row becomes a card, whose cells show their headings.
 * @param {string[]} headings @param {Child[][]} rows
 */
function table(headings, rows) {
  return html('table', {},
    html('thead', {}, html('tr', {}, ...headings.map((heading) => html('th', {scope: 'col'}, heading)))),
    html('tbody', {}, ...rows.map((row) =>
      html('tr', {}, ...row.map((cell, i) => html('td', {'data-heading': headings[i]}, cell))))));
}

/**
 * A list that starts with `first` items, and doubles on request.
 * @template T
 * @param {T[]} items @param {number} first @param {(item: T, index: number) => Node} draw
 */
function paged(items, first, draw) {
  const list = html('div', {});
  const extend = (/** @type {number} */ count) => {
    for (let i = list.childElementCount; i < Math.min(count, items.length); ++i) list.append(draw(items[i], i));
    more.hidden = list.childElementCount === items.length;
    more.textContent = `Show more (${(items.length - list.childElementCount).toLocaleString('en')} left)`;
  };
  const more = button({class: 'more'}, () => extend(2 * list.childElementCount));
  extend(first);
  return html('div', {}, list, more);
}
