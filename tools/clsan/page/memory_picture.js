// Where in an object, or next to it, the bytes of a finding lie.
/* global html, counted, exact */
/* exported memoryPicture */

/** @param {number} first @param {number} last */
function byteRange(first, last) {
  // JavaScript would round a wild offset. The message has it exactly.
  if (!Number.isSafeInteger(first) || !Number.isSafeInteger(last)) return 'bytes very far away';
  return first === last ? `byte ${first}` : `bytes ${first}..${last}`;
}

/** @param {Finding} finding @returns {Mark[]} */
function marksOf(finding) {
  const mark = (/** @type {number} */ first, /** @type {number} */ last, /** @type {string} */ what) =>
    ({first, last, label: `${byteRange(first, last)}${what}`});
  /** @type {Mark[]} */
  const marks = finding.damage.map(({first, last, changed, band, reaches_edge: goesOn}) =>
    ({...mark(first, last, `, of which ${exact(changed)} changed${goesOn ? ', and perhaps further' : ''}`), band}));
  const [shared, sharedLast] = finding.shared_bytes;
  if (sharedLast < finding.size) marks.push(mark(shared, sharedLast, ', where the two meet'));
  const access = finding.accesses[0];
  if (access && access.size > 0) {
    const end = access.offset + access.size;
    if (access.reach > end) marks.push({first: end, last: access.reach - 1, label: `others reach as far as byte ${access.reach - 1}`, faint: true});
    marks.unshift(mark(access.offset, end - 1, access.role ? '' : ', the first such access'));
  }
  return marks;
}

/**
 * The object, and what lies on either side. Each of the three has a scale of its own.
 * @param {Finding} finding @param {Mark[]} marks
 */
function bytesPicture(finding, marks) {
  const size = finding.size;
  const room = (/** @type {(mark: Mark) => number} */ reach) => Math.max(1, ...marks.map((mark) =>
    reach(mark) > 0 ? Math.min(mark.band || Infinity, Math.max(32, 2 * reach(mark))) : 0));
  const zone = (/** @type {string} */ style, /** @type {number} */ start, /** @type {number} */ end) =>
    html('div', {class: `zone ${style}`}, ...marks.filter((mark) => mark.first < end && mark.last >= start).map((mark) => {
      const share = (/** @type {number} */ byte) => 100 * (Math.min(Math.max(byte, start), end) - start) / (end - start);
      const [left, width] = [share(mark.first), share(mark.last + 1) - share(mark.first)];
      return html('div', {class: mark.faint ? 'mark faint' : 'mark', style: `left: min(${left}%, 100% - 3px); width: ${width}%`});
    }));
  const outside = finding.damage.length > 0 ? 'guard band' : 'outside';
  return html('figure', {class: 'bytes'},
    html('span', {}, outside), html('span', {}, `${counted(size, 'byte')}: 0..${size - 1}`), html('span', {}, outside),
    zone('before', -room((mark) => -mark.first), 0), zone('inside', 0, size), zone('after', size, size + room((mark) => mark.last + 1 - size)),
    html('figcaption', {}, ...marks.map((mark) =>
      html('div', {}, html('span', {class: mark.faint ? 'swatch faint' : 'swatch'}), mark.label))));
}

/**
 * Two of the image's axes: the third in place of the second, if only that is left.
 * A pixel outside it is drawn next to the edge that it is past.
 * @param {Access} access
 */
function pixelPicture({pixel, image_extent: extent}) {
  const isOutside = (/** @type {number} */ axis) => pixel[axis] < 0 || pixel[axis] >= extent[axis];
  const down = isOutside(2) && !isOutside(1) ? 2 : 1;
  const place = (/** @type {number} */ axis) => axis >= pixel.length ? '50%' : pixel[axis] < 0 ? '-10px'
    : pixel[axis] >= extent[axis] ? 'calc(100% + 10px)' : `${100 * (pixel[axis] + 0.5) / extent[axis]}%`;
  return html('figure', {class: 'pixels'},
    html('div', {class: 'zone inside'}, extent.join(' \u00d7 '), html('div', {class: 'mark', style: `left: ${place(0)}; top: ${place(down)}`})),
    html('figcaption', {}, html('span', {class: 'swatch'}), `pixel (${pixel.join(', ')})${down === 2 ? '; the third axis points down' : ''}`));
}

/** @param {Finding} finding @returns {Child} */
function memoryPicture(finding) {
  const [access, marks] = [finding.accesses[0], marksOf(finding)];
  if (access && access.pixel.length > 0) return pixelPicture(access);
  return marks.length > 0 && finding.size > 0 ? bytesPicture(finding, marks) : '';
}
