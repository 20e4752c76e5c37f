// The choice between bytes and objects.
/* global html, button, chosen, choose, followAddress */
/* exported BYTES, OBJECTS, showInMeasure */

/** @type {Measure} */
const BYTES = {noun: 'byte', column: 2};
/** @type {Measure} */
const OBJECTS = {noun: 'object', column: 1};

/**
 * Adds the two buttons to a section, above what `draw` makes of the choice.
 * @param {HTMLElement} section @param {boolean} hasBytes @param {(measure: Measure) => Node} draw
 */
function showInMeasure(section, hasBytes, draw) {
  const picture = html('div', {});
  const key = `${section.id}-in`;
  const show = () => {
    const inBytes = hasBytes && chosen(key) !== 'objects';
    buttons.forEach((one, i) => one.setAttribute('aria-pressed', String(inBytes === (i === 0))));
    picture.replaceChildren(draw(inBytes ? BYTES : OBJECTS));
  };
  const buttons = [['Bytes', ''], ['Objects', 'objects']].map(([label, value]) => button({}, () => {
    choose({[key]: value});
    show();
  }, label));
  buttons[0].disabled = !hasBytes;
  section.append(html('div', {class: 'controls'}, ...buttons), picture);
  followAddress(show);
}
