// A kernel's source, with the lines of a finding marked.
/* global html */
/* exported sourcePicture */

/** @param {Access} access */
function accessNote(access) {
  const deed = access.role || 'first';
  return `${deed}${access.work_item.length > 0 ? ` by work-item (${access.work_item.join(', ')})` : ''}` +
    `${access.expression && `: ${access.expression}`}`;
}

/**
 * By number. Without an excerpt, an access still has its own line.
 * @param {Access[]} accesses @returns {[number, string][]}
 */
function linesAround(accesses) {
  const lines = new Map(accesses.map((access) => [access.line, access.text]));
  for (const access of accesses) access.excerpt.forEach((text, i) => lines.set(access.excerpt_start + i, text));
  const indents = [...lines.values()].filter((text) => text.trim()).map((text) => text.length - text.trimStart().length);
  return [...lines].sort(([a], [b]) => a - b).map(([number, text]) => [number, text.slice(Math.min(...indents))]);
}

/** @param {string} file @param {Access[]} accesses */
function listing(file, accesses) {
  const row = (/** @type {string} */ style, /** @type {string} */ number, /** @type {Child[]} */ ...code) =>
    html('div', {class: `line ${style}`}, html('span', {class: 'number'}, number), html('span', {class: 'code'}, ...code));
  const rows = linesAround(accesses).flatMap(([number, text], i, lines) => {
    const notes = accesses.filter((access) => access.line === number).map((access) => html('div', {class: 'note'}, accessNote(access)));
    return [i > 0 && lines[i - 1][0] + 1 < number ? row('dim', '', '\u22ef') : '',
      row(notes.length > 0 ? 'marked' : '', String(number), text, ...notes)];
  });
  return html('figure', {class: 'listing'}, html('figcaption', {class: 'dim'}, file), ...rows);
}

/** @param {Finding} finding */
function sourcePicture(finding) {
  const known = finding.accesses.filter((access) => access.text);
  return [...new Set(known.map((access) => access.file))].map((file) => listing(file, known.filter((access) => access.file === file)));
}
