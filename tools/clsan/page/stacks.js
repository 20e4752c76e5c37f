// A stack, to look at and as plain text.
/* global report, html, fold, siteName */
/* exported stackView, stackText, foldedStack */

/**
 * The spaces are real ones, so that a selection copies as it reads.
 * @param {Frame} frame @param {number} depth @param {boolean} withSource
 */
function frameLine(frame, depth, withSource) {
  return html('div', {title: frame.function}, `#${depth + 1} ${frame.name && `${frame.name}  `}`,
    html('span', {class: frame.own ? 'place' : 'dim'}, frame.place),
    withSource && frame.source ? html('div', {class: 'source'}, frame.source) : '');
}

/**
 * Runs of frames that are not the user's own are folded.
 * @param {number} id
 */
function stackView(id) {
  const stack = report.stacks[id];
  const frames = stack.frames.map((index) => report.frames[index]);
  const folds = frames.some((frame) => frame.own);
  const view = html('div', {class: 'stack'}, html('div', {}, stack.call ? `#0 ${stack.call}` : '(not recorded)'));
  for (let start = 0, end = 0; start < frames.length; start = end) {
    for (end = start + 1; folds && !frames[start].own && end < frames.length && !frames[end].own;) ++end;
    const lines = frames.slice(start, end).map((frame, i) => frameLine(frame, start + i, start === stack.main));
    view.append(lines.length === 1 ? lines[0]
      : html('details', {}, html('summary', {class: 'dim'}, `#${start + 1}..${end} in libraries`), ...lines));
  }
  return view;
}

/**
 * One line, which opens to the whole stack.
 * @param {string} title @param {number} id @param {Record<string, string>} attributes
 */
function foldedStack(title, id, attributes = {}) {
  return fold(html('summary', attributes, `${title} `, html('span', {class: 'where'}, siteName(id))), () => stackView(id));
}

/** @param {number} id */
function stackText(id) {
  const stack = report.stacks[id];
  const frames = stack.frames.map((index) => report.frames[index]);
  return [stack.call || '(not recorded)', ...frames.map((frame) => `${frame.function}  ${frame.place}`.trim())]
    .map((line, depth) => `    #${depth} ${line}`).join('\n');
}
