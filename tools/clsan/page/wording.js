// Numbers and names as text.
/* global report */
/* exported exact, counted, countedWithBytes, rounded, duration, frameName, siteName */

const EXACT = new Intl.NumberFormat('en');
const ROUNDED = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});

/** @param {number} value */
function exact(value) {
  return EXACT.format(value);
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${exact(count)} ${noun}${count === 1 ? '' : /(ch|s)$/.test(noun) ? 'es' : 's'}`;
}

/** @param {{count: number, object: string, bytes: number}} objects */
function countedWithBytes({count, object, bytes}) {
  return `${counted(count, object)}${bytes ? ` (${counted(bytes, 'byte')})` : ''}`;
}

/**
 * For an axis or a label with little room: "12.5 GB", "40".
 * @param {number} value @param {Measure} measure
 */
function rounded(value, measure) {
  if (measure.noun !== 'byte') return exact(value);
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB', 'EB'];
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; ++unit) value /= 1000;
  return `${ROUNDED.format(value)} ${units[unit]}`;
}

/** @param {number} ms */
function duration(ms) {
  const [size, unit] = ms < 1000 ? [1, 'ms'] : ms < 6e5 ? [1000, 's'] : ms < 1.08e7 ? [6e4, 'min'] : [3.6e6, 'h'];
  return `${ROUNDED.format(ms / size)} ${unit}`;
}

/** @param {Frame} frame */
function frameName(frame) {
  return `${frame.brief} ${frame.place.replace(/.*\//, '')}`.trim();
}

/**
 * With the frames that tell it from other sites behind the same helper.
 * @param {number} id
 */
function siteName(id) {
  const stack = report.stacks[id];
  if (stack.main < 0) return stack.call;
  const name = (/** @type {number} */ depth) => frameName(report.frames[stack.frames[depth]]);
  const telling = stack.telling.map((depth) => ` ${depth < stack.main ? 'via' : '<'} ${name(depth)}`);
  return `${stack.call} in ${name(stack.main)}${telling.join('')}`;
}
